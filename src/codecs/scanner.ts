import { badRequest, tooLarge, type Failure } from '../core/failure.js'
import { characterAt, isSpace } from './text.js'

/** A position in a body, and the failures that name it. Each format's check extends it. */
export abstract class Scanner {
  protected at = 0

  constructor(
    private readonly format: 'XML' | 'JSON',
    protected readonly text: string,
    private readonly maxDepth: number,
  ) {}

  /** Skips white space, and shows the character after it. */
  protected next(): string | undefined {
    const { text } = this
    while (this.at < text.length && isSpace(text.charCodeAt(this.at))) this.at++
    return text[this.at]
  }

  /** Moves past `character` if it is the next one that is not white space. */
  protected take(character: string): boolean {
    if (this.next() !== character) return false
    this.at++
    return true
  }

  /** Moves past a sticky pattern if it matches here. */
  protected match(token: RegExp): boolean {
    token.lastIndex = this.at
    if (!token.test(this.text)) return false
    this.at = token.lastIndex
    return true
  }

  protected checkDepth(depth: number): void {
    if (depth <= this.maxDepth) return
    throw tooLarge(`The body is nested more than ${this.maxDepth} levels deep at ${this.place(this.at)}.`)
  }

  protected expected(what: string): Failure {
    return this.invalid(`expected ${what}, found ${characterAt(this.text, this.at)}`)
  }

  protected invalid(cause: string, index = this.at): Failure {
    return badRequest(`Invalid ${this.format} at ${this.place(index)}: ${cause}.`)
  }

  private place(index: number): string {
    const lines = this.text.slice(0, index).split(/\r\n?|\n/)
    return `line ${lines.length}, column ${lines.at(-1)!.length + 1}`
  }
}
