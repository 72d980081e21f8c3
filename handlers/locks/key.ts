import { FieldError, readName } from '../common/fields.js'

/** Names one lock. */
export interface LockKey {
  /** A signed 64-bit integer, in plain form. */
  readonly id: string
  readonly docType: string
}

/** A lock's id in plain form, or `undefined` if the value is no signed 64-bit integer. */
export function plainId(value: unknown): string | undefined {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? String(value) : undefined
  if (typeof value !== 'string' && typeof value !== 'bigint') return undefined
  const text = String(value)
  if (/^[1-9]\d{0,17}$/.test(text)) return text
  const [, sign, digits] = /^([+-]?)0*([1-9]\d{0,18}|0)$/.exec(text.trim()) ?? []
  if (!digits) return undefined
  const id = BigInt(`${sign}${digits}`)
  return BigInt.asIntN(64, id) === id ? String(id) : undefined
}

/** @throws RangeError that names the field at fault. */
export function readKey(rawId: unknown, docType: unknown): LockKey {
  const id = plainId(rawId)
  if (id === undefined) throw new FieldError('id', 'must be a signed 64-bit integer')
  return { id, docType: readName('doc-type', docType) }
}

/** One text per lock. */
export const keyText = ({ id, docType }: LockKey): string => `${id} ${docType}`
