import { randomBytes } from 'node:crypto'
import { type FileHandle, mkdir, open } from 'node:fs/promises'
import { join } from 'node:path'
import { Batcher } from '../core/batcher.js'
import { describeError, SetupError } from '../core/setup-error.js'
import { type JournalEntry, journalLine } from './journal-line.js'

export type { JournalEntry }

/** One worker's record of the requests that it committed, for `reprise replay --direct`. */
export class Journal {
  /** Bytes that are on disk, and end in a whole line. */
  #size = 0
  #torn = false
  readonly #lines = new Batcher<string>((lines) => this.#write(Buffer.from(lines.join(''))))
  #last: Promise<unknown> = Promise.resolve()

  private constructor(private readonly file: FileHandle) {}

  /** Starts a new file in the folder, which only its owner may read. @throws SetupError if it cannot. */
  static async open(dir: string): Promise<Journal> {
    const name = `${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}-${randomBytes(4).toString('hex')}.jsonl`
    try {
      await mkdir(dir, { recursive: true, mode: 0o700 })
      const file = await open(join(dir, name), 'ax', 0o600)
      // A file survives a power cut only if its name does.
      const folder = await open(dir, 'r')
      await folder.sync().finally(() => folder.close())
      return new Journal(file)
    } catch (cause) {
      throw new SetupError(`Cannot write a journal in ${dir} (${describeError(cause)}).`, { cause })
    }
  }

  /** Resolves once the entry is on disk. Entries that come during one write share the next. */
  append(entry: JournalEntry): Promise<void> {
    return (this.#last = this.#lines.add(journalLine(entry)))
  }

  /** Finishes what was appended, and closes the file. */
  async close(): Promise<void> {
    await this.#last.catch(() => {})
    await this.file.close()
  }

  async #write(bytes: Buffer): Promise<void> {
    // A failed write may have left half a line, which must not end up in the middle of the file.
    if (this.#torn) await this.file.truncate(this.#size)
    this.#torn = true
    await this.file.appendFile(bytes)
    await this.file.datasync()
    this.#torn = false
    this.#size += bytes.length
  }
}
