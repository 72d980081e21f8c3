import { checkOptions, type OptionNames } from '../core/check-options.js'
import type { PublishOptions, RequestContext } from '../core/context.js'
import { type Failure, isRefusal } from '../core/failure.js'
import type { HeaderNames } from '../core/headers.js'
import { failureBody, type OwnHeaders } from '../core/outcome.js'
import { copyInfo, type Request } from '../core/request.js'
import { checkHeaders, checkSize } from '../core/sendable.js'
import type { Scope } from '../postgres/scope.js'
import type { OutboxMessage } from '../store/outbox.js'
import { outboxMessage } from './outbox-message.js'
import type { AttemptResult, Member } from './plan.js'
import type { Results } from './results.js'

const PUBLISH_OPTIONS: OptionNames<PublishOptions> = { type: true, headers: true, contentType: true }

/** One attempt at a request, and what it has produced. Nothing of that counts unless the transaction commits. */
export class Attempt {
  readonly request: Request
  /** The reply to store. */
  body: string | undefined
  headers: OwnHeaders | undefined
  messages: OutboxMessage[] | undefined
  failure: Failure | undefined
  /** The handler call that it was part of, unless that was undone. */
  scope: Scope | undefined
  /** Whether it reached the handler. */
  ran = false
  #published = 0
  #ended = false

  constructor(
    readonly member: Member,
    private readonly index: number,
    private readonly results: Results,
  ) {
    this.request = member.request
  }

  /** Only the first call counts. */
  end(result: AttemptResult): void {
    if (!this.#ended) this.results.add({ index: this.index, result, inputUsed: this.ran })
    this.#ended = true
  }

  /** What the handler sees of this request. */
  contextIn(scope: Scope, headerNames: HeaderNames): RequestContext {
    const { request } = this
    this.scope = scope
    this.ran = true
    return {
      input: this.member.input,
      request: copyInfo(request),
      publish: (exchange, routingKey, payload, options) => {
        scope.requireOpen('publish()')
        checkOptions('publish()', options, PUBLISH_OPTIONS)
        if (request.replyKey === undefined) throw new Error('A read-only operation cannot publish')
        const messages = (this.messages ??= [])
        const message = outboxMessage(request, this.#published++, { ...options, exchange, routingKey, payload })
        messages.push(message)
        scope.nesting.onRollback(() => messages.splice(messages.lastIndexOf(message), 1))
      },
      setHeader: (name, value) => {
        scope.requireOpen('setHeader()')
        const headers = { ...this.headers, [name]: value }
        checkHeaders(headers, headerNames)
        this.headers = headers
      },
    }
  }

  /** Takes the handler's result. @throws TypeError if it cannot be sent. */
  finish(result: unknown): void {
    if (isRefusal(result)) return this.fail(result)
    if (result instanceof Error) throw result
    this.body = checkSize(this.request.format.encodeReply(this.request.info.operation, result))
  }

  /** Only a refusal is stored, and not that of a one-way request, which is parked so that it can run again. */
  fail(failure: Failure): void {
    const { request, input } = this.member
    this.failure = failure
    this.headers = this.messages = undefined
    this.body = isRefusal(failure) && !request.oneWay ? failureBody(request, failure, input) : undefined
  }
}
