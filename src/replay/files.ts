import { createReadStream } from 'node:fs'
import { readdir, stat } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { getEncoding } from 'encoding-sniffer/sniffer'
import { SetupError } from '../core/setup-error.js'

/** One line of a text file, without the spaces and line end around it. */
export interface TextLine {
  number: number
  text: string
  /** The file ended in it. */
  unfinished: boolean
}

export const isXmlFile = (file: string): boolean => /\.xml$/i.test(file)

/** The files that the paths name, in order. A folder's go by name, with 2 before 10. */
export async function listFiles(paths: readonly string[], warn: (message: string) => void): Promise<string[]> {
  const lists: string[][] = []
  for (const path of paths) {
    const isFolder = path !== '-' && (await stat(path).catch(unreadable(path))).isDirectory()
    lists.push(isFolder ? await listFolder(path, warn) : [path])
  }
  const files = lists.flat()
  const seen = new Set<string>()
  for (const file of files) {
    // Equal lines are counted, so a second reading would give them new ids, and they would run twice.
    if (seen.has(resolve(file))) throw new SetupError(`${file} is named twice.`)
    seen.add(resolve(file))
  }
  return files
}

const unreadable = (path: string) => (cause: NodeJS.ErrnoException) => {
  throw new SetupError(`Cannot read ${path}: ${cause.code === 'ENOENT' ? 'no such file or folder' : cause.message}.`)
}

async function listFolder(folder: string, warn: (message: string) => void): Promise<string[]> {
  const names = (await readdir(folder)).filter((name) => !name.startsWith('.'))
  const wanted = names.filter((name) => /\.(xml|jsonl|ndjson)$/i.test(name))
  if (wanted.length === 0) throw new SetupError(`The folder ${folder} has no .xml, .jsonl or .ndjson file.`)
  const others = names.length - wanted.length
  if (others > 0) warn(`${folder}: left out ${others} of its entries that are not .xml, .jsonl or .ndjson files.`)
  const byName = new Intl.Collator('en', { numeric: true })
  return wanted.sort(byName.compare).map((name) => join(folder, name))
}

/** A file's bytes, or standard input's for `-`. @throws SetupError past `most` bytes, without reading the rest. */
export async function readBytes(file: string, most: number): Promise<Buffer> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of openFile(file)) {
    if ((size += chunk.length) > most) throw new SetupError(`${file} has over ${most} bytes (--max-body-bytes).`)
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}

async function* openFile(file: string): AsyncGenerator<Buffer> {
  try {
    yield* file === '-' ? process.stdin : createReadStream(file)
  } catch (error) {
    unreadable(file)(error as NodeJS.ErrnoException)
  }
}

/** The lines of a file that are not blank, a chunk's worth at a time. UTF-8, unless a BOM says UTF-16. */
export async function* readLines(file: string, longest: number): AsyncGenerator<TextLine[]> {
  let decoder: InstanceType<typeof TextDecoder> | undefined
  let rest = ''
  let endedInCr = false
  let number = 0
  const toLine = (text: string, unfinished = false): TextLine => ({ number: ++number, text: text.trim(), unfinished })
  for await (const chunk of openFile(file)) {
    decoder ??= new TextDecoder(getEncoding(chunk.subarray(0, 3), { defaultEncoding: 'utf-8' }))
    const text = decoder.decode(chunk, { stream: true })
    const parts = text.slice(endedInCr && text.startsWith('\n') ? 1 : 0).split(/\r\n?|\n/)
    endedInCr = text.endsWith('\r')
    parts[0] = rest + parts[0]
    rest = parts.pop()!
    yield parts.map((part) => toLine(part)).filter((line) => line.text)
    if (rest.length > longest) throw new SetupError(`${file}:${number + 1}: the line has over ${longest} characters.`)
  }
  yield [toLine(rest + (decoder?.decode() ?? ''), true)].filter((line) => line.text)
}
