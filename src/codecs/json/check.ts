import { isLongNumber } from '../exact-number.js'
import { Scanner } from '../scanner.js'
import { characterAt, excerpt } from '../text.js'

const literal = /true|false|null/y
const number = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y
const escape = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y
// oxlint-disable-next-line no-control-regex
const ordinary = /[^"\\\0-\x1f]*/y

/** Where something stands in a text: its start, and the index after its end. */
export type Span = readonly [number, number]

/**
 * Finds what `JSON.parse` would change silently, and refuses a key that it would overwrite. It also refuses syntax
 * errors, for which `JSON.parse` often names no place. lossless-json is no faster, has no limit on depth, and lets half
 * a surrogate pair through.
 * @param members Gets the place of each value of the outermost object, by key.
 * @returns The places of the numbers that are too long for a double.
 * @throws Failure 400, or 413 past `maxDepth` levels of objects and lists.
 */
export const checkJson = (text: string, maxDepth: number, members?: Map<string, Span>): Span[] =>
  new JsonCheck('JSON', text, maxDepth).document(members)

class JsonCheck extends Scanner {
  private readonly longNumbers: Span[] = []
  private members: Map<string, Span> | undefined

  document(members: Map<string, Span> | undefined): Span[] {
    this.members = members
    this.value(1)
    if (this.next() !== undefined) throw this.expected('the end of the body')
    return this.longNumbers
  }

  private value(depth: number): void {
    const first = this.next()
    if (first === '"') this.string()
    else if (first !== '{' && first !== '[') this.scalar()
    else this.container(first === '{' ? '}' : ']', depth)
  }

  private container(end: '}' | ']', depth: number): void {
    this.checkDepth(depth)
    this.at++
    if (this.take(end)) return
    const keys = end === '}' ? new Set<string>() : undefined
    do {
      const key = keys && this.key(keys)
      const start = this.at
      this.value(depth + 1)
      if (depth === 1 && key !== undefined) this.members?.set(key, [start, this.at])
    } while (this.take(','))
    if (!this.take(end)) throw this.expected(`"," or "${end}"`)
  }

  private key(seen: Set<string>): string {
    if (this.next() !== '"') throw this.expected('a key in double quotes')
    const start = this.at
    const key = this.string()
    if (seen.has(key)) throw this.invalid(`the key ${JSON.stringify(excerpt(key))} appears twice`, start)
    seen.add(key)
    if (!this.take(':')) throw this.expected('":"')
    return key
  }

  private string(): string {
    const { text } = this
    const start = this.at++
    let escaped = false
    while (this.match(ordinary) && text[this.at] === '\\') {
      if (!this.match(escape)) throw this.invalid('a backslash starts no valid escape')
      escaped = true
    }
    if (this.at === text.length) throw this.invalid('a string is never closed', start)
    if (text[this.at] !== '"') throw this.invalid(`${characterAt(text, this.at)} must be escaped in a string`)
    this.at++
    if (!escaped) return text.slice(start + 1, this.at - 1)
    const value = JSON.parse(text.slice(start, this.at)) as string
    // On its way to the database it would become U+FFFD, and two different texts one.
    if (!value.isWellFormed()) throw this.invalid('a string holds half of a surrogate pair', start)
    return value
  }

  private scalar(): void {
    const start = this.at
    if (this.match(number)) {
      if (isLongNumber(this.text.slice(start, this.at))) this.longNumbers.push([start, this.at])
    } else if (!this.match(literal)) {
      throw this.expected('a value')
    }
  }
}

/** Parses checked text, with the numbers at `spans` as strings. */
export function parseQuoting(text: string, spans: readonly Span[]): unknown {
  let quoted = ''
  let done = 0
  for (const [start, end] of spans) {
    quoted += `${text.slice(done, start)}"${text.slice(start, end)}"`
    done = end
  }
  return JSON.parse(quoted + text.slice(done))
}
