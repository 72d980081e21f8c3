import { setting } from '../../src/index.js'

/** How `untildate` and `untiltime` are written. */
export interface UntilOptions {
  /** An IANA name. Default: `REPRISE_TIME_ZONE`, or UTC. */
  timeZone?: string
  /** Of `YYYY`, `YY`, `MM`, `M`, `DD`, `D` and punctuation. Default: `REPRISE_DATE_PATTERN`, or `YYYY-MM-DD`. */
  datePattern?: string
  /** Of `HH`, `H`, `MM`, `SS` and punctuation. Default: `REPRISE_TIME_PATTERN`, or `HH:MM:SS`. */
  timePattern?: string
}

/** The names of those options. */
export const UNTIL_OPTIONS: Record<keyof UntilOptions, true> = { timeZone: true, datePattern: true, timePattern: true }

/** The end of a lock or ticket, as replies state it. */
export interface Until {
  untildate: string
  untiltime: string
}

type Parts = Record<Intl.DateTimeFormatPartTypes, string>
type Tokens = Record<string, (parts: Parts) => string | number>

// Longer tokens come first, so that they match first.
const dateTokens: Tokens = {
  YYYY: ({ year }) => year,
  YY: ({ year }) => year.slice(2),
  MM: ({ month }) => month,
  M: ({ month }) => Number(month),
  DD: ({ day }) => day,
  D: ({ day }) => Number(day),
}
const timeTokens: Tokens = {
  HH: ({ hour }) => hour,
  H: ({ hour }) => Number(hour),
  MM: ({ minute }) => minute,
  SS: ({ second }) => second,
}

function compile(kind: string, pattern: string, tokens: Tokens): (parts: Parts) => string {
  const names = Object.keys(tokens)
  const anyToken = new RegExp(names.join('|'), 'gi')
  const runs = pattern.match(/([a-z])\1*/gi)
  if (!runs?.every((run) => run.toUpperCase() in tokens)) {
    throw new RangeError(`The ${kind} pattern "${pattern}" must be made of ${names.join(', ')} and punctuation.`)
  }
  return (parts) => pattern.replace(anyToken, (token) => String(tokens[token.toUpperCase()]?.(parts)))
}

/** Makes the function that words a time, given in milliseconds since 1970. @throws RangeError for a bad option. */
export function untilFormat({
  timeZone = setting('timeZone'),
  datePattern = setting('datePattern'),
  timePattern = setting('timePattern'),
}: UntilOptions): (epoch: number) => Until {
  const date = compile('date', datePattern, dateTokens)
  const time = compile('time', timePattern, timeTokens)
  const two = '2-digit'
  const fields = { year: 'numeric', month: two, day: two, hour: two, minute: two, second: two } as const
  const format = new Intl.DateTimeFormat('en-US', { timeZone, hourCycle: 'h23', ...fields })
  // Intl costs more than the rest of a request's handling, and neighbouring requests mostly end in the same second.
  const recent = new Map<number, Until>()

  return (epoch) => {
    const second = Math.floor(epoch / 1000)
    let until = recent.get(second)
    if (!until) {
      const parts = Object.fromEntries(format.formatToParts(epoch).map(({ type, value }) => [type, value])) as Parts
      if (recent.size >= 1024) recent.clear()
      recent.set(second, (until = { untildate: date(parts), untiltime: time(parts) }))
    }
    return until
  }
}
