import { type Fields, getField } from './fields.js'
import type { Member } from './shape.js'

// For a walk through typed data that follows all of a union's members at once, and so visits each value only once.

/** The members that an object may be meant for, going by their tags. */
export function candidatesFor(value: Fields, members: readonly Member[]): readonly Member[] {
  if (members.length === 1) return members
  const hasTags = ({ tags }: Member) =>
    tags.every(
      ([name, shape]) => !Object.hasOwn(value, name) || shape.members.some((one) => one.allows(getField(value, name))),
    )
  return members.filter((member) => member.type === 'any' || (member.type === 'object' && hasTags(member)))
}

/** What any of `members` allows in a field, or at an index. It is empty if none of them looks there. */
export function membersAt(members: readonly Member[], key: string | number): readonly Member[] {
  if (members.length === 1) return within(members[0]!, key)
  return [...new Set(members.flatMap((member) => within(member, key)))]
}

function within(member: Member, key: string | number): readonly Member[] {
  if (typeof key === 'string') return member.field(key)?.members ?? []
  return member.type === 'array' || member.type === 'any' ? member.item(key).members : []
}
