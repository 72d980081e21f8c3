import type { Handlers } from '../core/handler.js'
import { checkOwnHeaders } from '../client/headers.js'
import { codecFor } from '../codecs/index.js'
import type { HeaderNames } from '../core/headers.js'
import { SetupError } from '../core/setup-error.js'
import { Ids } from './ids.js'
import type { Line, Recorded } from './line.js'
import { describeIssue, type Parsed } from './parse.js'
import { microseconds } from './time.js'

/** What decides whether a line is sound, and whether it is wanted. */
export interface Rules {
  batch: string | undefined
  direct: boolean
  /** The operations whose input can be checked, and whose ordering keys are known. */
  handlers: Handlers
  /** Whether those are all that there are. */
  complete: boolean
  /** Whether the ordering key may let an operation's journal lines overtake others. */
  trustsKey: (operation: string) => boolean
  headerNames: HeaderNames
  maxBodyBytes: number
  maxDepth: number
  /** Only these operations, and only journal lines from `since` up to before `until`, in microseconds. */
  operations?: readonly string[]
  since?: number
  until?: number
}

/** Turns what was read into lines to run: with an id, a key, and an input that its handler accepts. */
export class Interpreter {
  /** Whether the input is a journal. Unknown until the first line. */
  journal: boolean | undefined
  /** Whether a line has got its id from the batch's name. */
  usedBatch = false
  readonly #ids: Ids

  constructor(private readonly rules: Rules) {
    this.#ids = new Ids(rules.batch)
  }

  /**
   * Returns nothing for a line that the filters leave out.
   * @throws SetupError for a fault of the whole run, and any other error for one of this line.
   */
  async interpret(file: string, number: number, parsed: Parsed): Promise<Line | undefined> {
    const { operation, content, contentType, fields } = parsed
    const recorded = this.#recorded(parsed)
    if (!this.#wanted(operation, recorded)) return undefined
    const { maxBodyBytes } = this.rules
    if (content.length > maxBodyBytes) {
      throw new Error(`The body has ${content.length} bytes, and the limit is ${maxBodyBytes} (--max-body-bytes).`)
    }
    const onBehalfOf = fields.onBehalfOf ?? undefined
    const ticket = fields.ticket ?? undefined
    if (!recorded) {
      checkOrdinary(parsed)
      checkOwnHeaders({ onBehalfOf, ticket, headers: fields.headers ?? undefined }, this.rules.headerNames)
    }
    const id = this.#idOf(parsed, onBehalfOf, ticket)
    const ownKey = recorded && recorded.status !== 200 ? `refusal ${id}` : await this.#ownKey(parsed, recorded)
    const key = fields.key || ownKey
    return {
      file,
      number,
      id,
      operation,
      key,
      contentType,
      content,
      onBehalfOf,
      ticket,
      headers: fields.headers,
      recorded,
    }
  }

  #recorded({ fields, fingerprint }: Parsed): Recorded | undefined {
    const { time, sender: login, senderId: sender, status, timestamp, id } = fields
    const isJournal = (time ?? login ?? sender ?? status) !== undefined
    if (isJournal && (!time || !login || sender === undefined || !status || !id)) {
      throw new Error(
        '"time", "sender", "senderId" and "status" belong to a journal line, which has all four and "id".',
      )
    }
    if ((this.journal ??= isJournal) !== isJournal) {
      throw new SetupError('Journal lines and other lines cannot run together. Replay them one after the other.')
    }
    if (!isJournal) return undefined
    if (!this.rules.direct) {
      throw new SetupError('This is a journal: add --direct. Sent by the broker under your login, it would run again.')
    }
    if (this.rules.batch !== undefined) {
      throw new SetupError('--batch is not for a journal: its lines keep the ids that they have.')
    }
    return {
      time: time!,
      login: login!,
      sender: sender!,
      status: status!,
      replayed: fields.replayed,
      timestamp,
      fingerprint,
    }
  }

  #wanted(operation: string, recorded: Recorded | undefined): boolean {
    const { operations, since, until } = this.rules
    if (operations && !operations.includes(operation)) return false
    if (since === undefined && until === undefined) return true
    if (!recorded) throw new SetupError('--since and --until need a journal: this line has no time.')
    const time = microseconds(recorded.time)
    return time >= (since ?? -Infinity) && time < (until ?? Infinity)
  }

  #idOf(
    { operation, fingerprint, fields }: Parsed,
    onBehalfOf: number | undefined,
    ticket: string | undefined,
  ): string {
    const content = { operation, fingerprint, onBehalfOf, ticket }
    if (fields.id != null) {
      if (this.journal || this.#ids.claim(fields.id, content)) return fields.id
      throw new Error(`An earlier line has the id "${fields.id}" too, with another input.`)
    }
    this.usedBatch = true
    if (this.rules.batch !== undefined) return this.#ids.derive(content)
    throw new SetupError(
      'This request has no id, so a rerun could not tell whether it has run. Name the batch with --batch NAME, ' +
        'and use that name for every rerun; or give every line an "id".',
    )
  }

  async #ownKey(
    { operation, value, contentType }: Parsed,
    recorded: Recorded | undefined,
  ): Promise<string | undefined> {
    const { handlers, complete, trustsKey } = this.rules
    if (!Object.hasOwn(handlers, operation)) {
      if (!complete) return undefined
      throw new Error(`There is no operation "${operation}". Check its name, and --app.`)
    }
    // A journal's input was valid in its day. If it no longer is, a stored reply may still answer it.
    if (recorded && !trustsKey(operation)) return undefined
    const { input: schema, precheck, orderingKey } = handlers[operation]!.definition
    const failure = precheck?.(value)
    const result = schema && !failure ? await codecFor(contentType).validate(value, schema) : { value }
    if (!failure && 'value' in result && !result.issues) return orderingKey?.(result.value)?.toString()
    if (recorded) return undefined
    throw new Error(
      `Invalid input for ${operation}: ${failure?.message ?? result.issues?.map(describeIssue).join('; ')}`,
    )
  }
}

/** @throws Error for a field that would be ignored on a line that is no journal's. */
function checkOrdinary({ fields, contentType }: Parsed): void {
  if ((fields.timestamp ?? fields.replayed) !== undefined) {
    throw new Error('"timestamp" and "replayed" belong to a journal line.')
  }
  if (codecFor(fields.contentType ?? contentType) !== codecFor(contentType)) {
    throw new Error('"input" is sent as JSON, which "contentType" does not say.')
  }
}
