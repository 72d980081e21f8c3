import { type Command, InvalidArgumentError } from 'commander'
import { z } from 'zod'
import { isName } from '../client/request.js'
import { microseconds } from '../replay/time.js'
import { duration, whole } from '../core/settings.js'
import { SetupError } from '../core/setup-error.js'
import { flag } from './flag.js'
import { refuseFlags, type SettingFlags } from './unused-flags.js'

/** The flags of `reprise replay`, parsed. */
export interface ReplayFlags extends SettingFlags {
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
const login = parser(isName, String, 'Give 1 to 255 bytes.')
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
    .option('--sender <login>', 'with --direct, who sends lines that are no journal (default: the broker login)', login)
    .option('--since <time>', 'only journal lines from this time on', time)
    .option('--until <time>', 'only journal lines before this time', time)
    .option('--operation <name>', 'only this operation; may be repeated', (each, all?: string[]) => [
      ...(all ?? []),
      each,
    ])

/** @throws SetupError for a flag that the others leave without effect. A dry run takes those of the run it stands for. */
export function checkReplayFlags(flags: ReplayFlags): void {
  const { app, direct, dryRun, sender, since = -Infinity, until = Infinity } = flags
  if (since >= until) throw new SetupError('--since must be before --until.')
  if (direct) {
    if (flags.timeout !== undefined) {
      throw new SetupError("--timeout has no effect with --direct, where each operation's own timeout holds.")
    }
    refuseFlags(flags, ['queue', 'amqpCaFile'], 'with --direct, which uses no broker')
    if (sender !== undefined) refuseFlags(flags, ['amqpUrl', 'amqpLogin'], 'with --direct and --sender')
  } else if (sender !== undefined) throw new SetupError('--sender goes with --direct.')
  // An app's DataSource is made from the URL even if nothing connects.
  else if (!dryRun)
    refuseFlags(flags, app ? ['replyTable'] : ['replyTable', 'databaseUrl'], 'without --direct or --dry-run')
}

/** The same, once the input has turned out to be a journal. */
export function checkJournalFlags(flags: ReplayFlags): void {
  if (flags.retryRefused)
    throw new SetupError('--retry-refused is not for a journal: what callers were told must stand.')
  if (flags.sender !== undefined)
    throw new SetupError('--sender is not for a journal: each line runs as its own sender.')
  refuseFlags(flags, ['amqpUrl', 'amqpLogin'], 'on a journal, whose lines run as their own senders')
}
