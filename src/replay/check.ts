import { describeError, SetupError } from '../core/setup-error.js'
import { isXmlFile, listFiles, readBytes, readLines } from './files.js'
import { Interpreter, type Rules } from './interpret.js'
import { isTornJournalLine } from '../worker/journal-line.js'
import { placeOf } from './line.js'
import { parseBody, type Parsed, parseLine } from './parse.js'
import type { Spool } from './spool.js'
import { microseconds } from './time.js'

const MOST_LINES = 10_000_000
const MOST_PROBLEMS = 20
/** JSON may spell one byte in six characters, and a journal line has headers too. */
const longestLine = (maxBodyBytes: number): number => maxBodyBytes * 6 + (1 << 20)

/** What the whole input turned out to be. */
export interface Checked {
  files: number
  journal: boolean
  /** A journal's logins, with their numbers. */
  senders: Map<string, number>
}

/** Reads and checks the whole input into the spool. @throws SetupError that names the broken lines. */
export async function check(
  paths: readonly string[],
  rules: Rules,
  spool: Spool,
  warn: (message: string) => void,
): Promise<Checked> {
  const files = await listFiles(paths, warn)
  const interpreter = new Interpreter(rules)
  const senders = new Map<string, number>()
  const unmatched = new Set(rules.operations)
  let problems = 0

  const take = async (file: string, number: number, parse: () => Parsed): Promise<void> => {
    let line
    try {
      line = await interpreter.interpret(file, number, parse())
      const { recorded } = line ?? {}
      if (recorded && (senders.get(recorded.login) ?? recorded.sender) !== recorded.sender) {
        throw new SetupError(`"${recorded.login}" has another number than before. Are these journals of one database?`)
      }
      if (spool.size >= MOST_LINES) throw new SetupError(`One run takes up to ${MOST_LINES} requests. Split the input.`)
    } catch (error) {
      const message = `${placeOf({ file, number })}: ${describeError(error)}`
      if (error instanceof SetupError) throw new SetupError(`${message} Nothing was sent.`)
      warn(message)
      if (++problems < MOST_PROBLEMS) return
      throw new SetupError(`Stopped checking after ${problems} broken lines. Nothing was sent.`)
    }
    if (line) unmatched.delete(line.operation)
    if (line?.recorded) senders.set(line.recorded.login, line.recorded.sender)
    // A group's requests share one time, and only the lines of its own worker have their order.
    if (line) spool.add(line, line.recorded && microseconds(line.recorded.time) + (line.recorded.replayed ? 0.5 : 0))
  }

  for (const file of files) {
    if (isXmlFile(file)) {
      const content = await readBytes(file, rules.maxBodyBytes)
      await take(file, 1, () => parseBody(content, undefined, {}, rules.maxDepth))
      continue
    }
    for await (const lines of readLines(file, longestLine(rules.maxBodyBytes))) {
      for (const { number, text, unfinished } of lines) {
        if (unfinished && rules.direct && interpreter.journal !== false && isTornJournalLine(text)) {
          // Its request was not acknowledged, so it came again and is recorded further on.
          warn(`${placeOf({ file, number })}: left out a last line that its worker did not finish writing.`)
        } else await take(file, number, () => parseLine(text, rules.maxDepth))
      }
    }
  }
  if (problems > 0)
    throw new SetupError(`${problems} ${problems > 1 ? 'lines are' : 'line is'} broken. Nothing was sent.`)
  if (spool.size === 0) warn('There is no request to run: the input is empty, or the filters leave nothing.')
  else if (rules.batch !== undefined && !interpreter.usedBatch)
    warn('--batch has no effect: every line has its own id.')
  for (const operation of unmatched) warn(`--operation ${operation} selects no line.`)
  return { files: files.length, journal: interpreter.journal ?? false, senders }
}
