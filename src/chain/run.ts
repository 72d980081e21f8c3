import { checkOptions, type OptionNames } from '../check-options.js'
import type { Job } from '../engine/job.js'
import { failureBody, type OwnHeaders } from '../engine/outcome.js'
import type { Runtime } from '../engine/runtime.js'
import { type OutboxMessage, outboxMessage } from '../outbox/message.js'
import { checkHeaders, checkSize } from '../protocol/sendable.js'
import type { PublishOptions, RequestContext } from './context.js'
import { type Failure, isRefusal } from './failure.js'
import type { Scope } from './scope.js'

const PUBLISH_OPTIONS: OptionNames<PublishOptions> = { type: true, headers: true, contentType: true }

/** What one attempt at a job has produced. Nothing of it counts unless the transaction commits. */
export class Run {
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

  constructor(
    readonly job: Job,
    private readonly runtime: Runtime,
    failure: Failure | undefined,
  ) {
    if (failure) this.fail(failure)
  }

  /** What the handler sees of this request. */
  contextIn(scope: Scope): RequestContext {
    const { job } = this
    this.scope = scope
    this.ran = true
    const { input, request } = job.handOut()
    return {
      input,
      request,
      publish: (exchange, routingKey, payload, options) => {
        scope.requireOpen('publish()')
        checkOptions('publish()', options, PUBLISH_OPTIONS)
        if (job.key === undefined) throw new Error('A read-only operation cannot publish')
        const messages = (this.messages ??= [])
        const message = outboxMessage(job, this.#published++, { ...options, exchange, routingKey, payload })
        messages.push(message)
        scope.nesting.onRollback(() => messages.splice(messages.lastIndexOf(message), 1))
      },
      setHeader: (name, value) => {
        scope.requireOpen('setHeader()')
        const headers = { ...this.headers, [name]: value }
        checkHeaders(headers, this.runtime.headerNames)
        this.headers = headers
      },
    }
  }

  /** Takes the handler's result. @throws TypeError if it cannot be sent. */
  finish(result: unknown): void {
    if (isRefusal(result)) return this.fail(result)
    if (result instanceof Error) throw result
    this.body = checkSize(this.job.codec.encodeReply(this.job.request.operation, result))
  }

  /** Only a refusal is stored, and not that of a one-way request, which is parked so that it can run again. */
  fail(failure: Failure): void {
    const { job } = this
    this.failure = failure
    this.headers = this.messages = undefined
    this.body = isRefusal(failure) && !job.oneWay ? failureBody(job, failure) : undefined
  }
}
