import { type Command, InvalidArgumentError } from 'commander'
import { z } from 'zod'
import { isName } from '../client/request.js'
import { microseconds } from '../replay/time.js'
import { duration, whole } from '../settings.js'
import { flag } from './flag.js'

/** The flags of `reprise replay`, parsed. */
export interface ReplayFlags {
  batch?: string
  app?: string
  dryRun?: boolean
  retryRefused?: boolean
  concurrency?: number
  rate?: number
  timeout?: number
  direct?: boolean
  sender?: string
  since?: number
  until?: number
  operation?: string[]
}

const parser =
  <T>(holds: (value: string) => boolean, convert: (value: string) => T, demand: string) =>
  (value: string): T => {
    if (holds(value)) return convert(value)
    throw new InvalidArgumentError(demand)
  }

const name = parser((value) => isName(value) && Buffer.byteLength(value) <= 200, String, 'Give 1 to 200 bytes.')
const count = flag(whole(1, 9999))
const rate = parser((value) => Number(value) >= 0.001, Number, 'Give a number above 0.')
// A time without a zone would mean another moment on another machine.
const time = parser(
  (value) => z.iso.datetime({ offset: true }).safeParse(value).success,
  microseconds,
  'Give a time with its zone, such as 2027-01-31T14:05:00Z or 2027-01-31T15:05:00+01:00.',
)

/** Adds those flags to the command. */
export const withReplayFlags = (command: Command): Command =>
  command
    .option('--batch <name>', 'names the batch, from which lines without an id get theirs; keep it for reruns', name)
    .option('--app <file>', "the workers' app, to check each input and to know its ordering key")
    .option('--dry-run', 'check the input and send nothing; with a database, count what is already answered')
    .option('--retry-refused', 'give each line that an earlier run left refused one new attempt')
    .option('--concurrency <lines>', 'most lines at once; lets lines without a key run in any order', count)
    .option('--rate <lines>', 'most lines a second', rate)
    .option('--timeout <duration>', "how long to wait for one line's reply (default 60s)", flag(duration))
    .option('--direct', 'run on the database alone, without broker or workers')
    .option('--sender <login>', 'with --direct, who sends lines that are no journal (default: the login of AMQP_URL)')
    .option('--since <time>', 'only journal lines from this time on', time)
    .option('--until <time>', 'only journal lines before this time', time)
    .option('--operation <name>', 'only this operation; may be repeated', (each, all?: string[]) => [
      ...(all ?? []),
      each,
    ])
