import { randomUUID } from 'node:crypto'
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Line } from './line.js'

const BLOCK_BYTES = 64 << 10

/**
 * Checked lines, kept in a nameless temporary file. What runs is then exactly what was checked, also if the input is
 * a pipe or is edited meanwhile, and journals can be sorted without holding them in memory.
 */
export class Spool {
  readonly #fd: number
  readonly #offsets = [0]
  readonly #times: number[] = []
  #unwritten: Buffer[] = []
  #written = 0

  constructor() {
    const path = join(tmpdir(), `reprise-replay-${randomUUID()}`)
    this.#fd = openSync(path, 'wx+', 0o600)
    unlinkSync(path)
  }

  get size(): number {
    return this.#offsets.length - 1
  }

  /** @param time Sorts the lines, if all have one. Equal times keep their order. */
  add(line: Line, time?: number): void {
    const { file, number, id, operation, key, contentType, onBehalfOf, ticket, headers, recorded, content } = line
    const rare = { key, onBehalfOf, ticket, headers, recorded }
    const head = Buffer.from(`${JSON.stringify([file, number, id, operation, contentType, rare])}\n`)
    const end = this.#offsets.at(-1)! + head.length + content.length
    this.#unwritten.push(head, content)
    this.#offsets.push(end)
    if (time !== undefined) this.#times.push(time)
    if (end - this.#written >= BLOCK_BYTES) this.#flush()
  }

  *[Symbol.iterator](): Generator<Line> {
    this.#flush()
    const times = this.#times
    const order = Uint32Array.from({ length: this.size }, (_, index) => index)
    const sorted = times.length === this.size
    if (sorted) order.sort((a, b) => times[a]! - times[b]! || a - b)
    let block = Buffer.alloc(0)
    let blockStart = 0
    for (const index of order) {
      const start = this.#offsets[index]!
      const end = this.#offsets[index + 1]!
      if (start < blockStart || end > blockStart + block.length) {
        // Sorted lines come from all over the file, so reading ahead would be wasted on them.
        block = Buffer.allocUnsafe(Math.max(end - start, sorted ? 0 : BLOCK_BYTES))
        readSync(this.#fd, block, 0, block.length, (blockStart = start))
      }
      yield lineOf(block, start - blockStart, end - blockStart)
    }
  }

  close(): void {
    closeSync(this.#fd)
  }

  #flush(): void {
    writeFileSync(this.#fd, Buffer.concat(this.#unwritten))
    this.#unwritten = []
    this.#written = this.#offsets.at(-1)!
  }
}

function lineOf(block: Buffer, start: number, end: number): Line {
  const split = block.indexOf(0x0a, start)
  const head = JSON.parse(block.toString('utf8', start, split)) as [string, number, string, string, string, Line]
  const [file, number, id, operation, contentType, { key, onBehalfOf, ticket, headers, recorded }] = head
  const content = block.subarray(split + 1, end)
  return { file, number, id, operation, key, contentType, content, onBehalfOf, ticket, headers, recorded }
}
