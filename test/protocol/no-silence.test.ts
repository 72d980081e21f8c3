import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'chai'
import { forceUnlock, listLocks, lockHandlers, takeLock } from '../../handlers/locks/index.js'
import { requireTicket, ticketHandlers } from '../../handlers/tickets/index.js'
import { Failure, handler, migrate, migrations, Refusal } from '../../src/index.js'
import { errorOf } from '../handlers/support.js'
import { gate, note, useLedger, write } from '../support/ledger.js'
import { TcpProxy } from '../support/proxy.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'

describe('a mistake does not pass in silence', () => {
  const site = useSite()
  const ledger = useLedger(site)
  const errors = () => site.logs.filter(({ level }) => level === 'error')
  let alice
  beforeEach(async () => (alice = await site.caller()))

  it("another spelling of a bundled operation's field", async () => {
    await site.serve({ handlers: { ...lockHandlers(), ...ticketHandlers() } })
    const cases: [string, object, string][] = [
      ['general-lock', { id: 7, lock: true, docType: 'invoice' }, 'docType: must be spelt doc-type'],
      ['general-lock', { id: 7, lock: true, Timeout: 5 }, 'Timeout: must be spelt timeout'],
      ['ticket-issue', { Scope: 'form' }, 'Scope: must be spelt scope'],
    ]
    for (const [operation, input, message] of cases) {
      const { status, body } = await alice.json(operation, input)
      expect([status, body.includes(message)], body).to.eql([400, true])
    }
    expect(await listLocks(site.sql)).to.eql([])
  })

  it('a resend header that is neither true nor false', async () => {
    await site.serve({ handlers: { note } })
    await alice.json('note', { note: 'a' }, { messageId: 'first' })
    const again = (resend) => alice.json('note', { note: 'a' }, { correlationId: 'first', headers: { resend } })
    for (const value of ['yes', '', 2, 'on']) expect((await again(value)).json.error.message).to.include('resend must')
    for (const value of ['TRUE', 1, true]) expect((await again(value)).headers.replayed).to.equal(true)
    expect(await ledger.notes()).to.eql(['a'])
    for (const value of ['False', 0, false]) expect((await again(value)).status).to.equal(200)
    expect(await ledger.notes()).to.have.length(4)
  })

  it('an unknown option of publish() or of a lock helper', async () => {
    const attempts = {
      delay: ({ publish }) => publish('', 'q', {}, { delay: 5000 }),
      messageId: ({ publish }) => publish('', 'q', {}, { messageId: 'mine' }),
      'doc-type': (context) => takeLock(context, { id: 1, 'doc-type': 'invoice' } as any),
    }
    await site.serve({ handlers: { work: handler({ run: (name: any, context) => attempts[name](context) }) } })
    for (const name of Object.keys(attempts)) {
      expect((await alice.json('work', name)).status).to.equal(500)
      expect(errors().at(-1).stack).to.match(new RegExp(`^TypeError: .* no option "${name}"`))
    }
  })

  it('an unknown option, or a senseless value, anywhere else', async () => {
    const serve = (options) => () => site.serve({ handlers: { note }, ...options })
    const any = (value): any => value
    const attempts: [() => unknown, string][] = [
      [serve({ queue: 'orders' }), 'no option "queue"'],
      [serve({ queues: [{ name: site.queue, operation: ['note'] }] }), 'no option "operation"'],
      [serve({ headerNames: { onBehalf: 'x-user' } }), 'no option "onBehalf"'],
      [serve({ maxBodyBytes: '1mb' }), 'maxBodyBytes must be'],
      [serve({ retentionMs: '7d' }), 'retentionMs must be'],
      [serve({ horizonMs: NaN }), 'horizonMs must be'],
      [serve({ queueType: 'stream' }), 'queueType must be'],
      [() => handler(any({ run() {}, readOnly: 'false' })), 'readOnly must be'],
      [() => handler(any({ run() {}, rights: [undefined] })), 'rights must be'],
      [() => handler(any({ run() {}, steps: [undefined] })), 'steps must be'],
      [() => new Refusal('no', 'No', any({ statusCode: 404 })), 'no option "statusCode"'],
      [() => migrate(any({}), any({ replyTabel: 'a' })), 'no option "replyTabel"'],
      [() => migrations(any({ table: 'a' })), 'no option "table"'],
      [() => lockHandlers(any({ timezone: 'Europe/Prague' })), 'no option "timezone"'],
      [() => ticketHandlers(any({ remember: 3 })), 'no option "remember"'],
      [() => requireTicket('a', any({ scope: 'b' })), 'no option "scope"'],
      [() => listLocks(site.sql, any({ doctype: 'a' })), 'no option "doctype"'],
      [() => forceUnlock(site.sql, any({ id: 1, by: 'me', doctype: 'a' })), 'no option "doctype"'],
    ]
    for (const [attempt, message] of attempts) {
      const error = await errorOf(Promise.resolve().then(attempt))
      expect(error, message).to.be.instanceOf(TypeError)
      expect(error.message).to.include(message)
    }
    expect(() => new Failure(200, 'fine', 'Fine')).to.throw(RangeError)
  })

  for (const [what, late] of Object.entries({
    write: ({ db }) => write(db, 'late'),
    publish: ({ publish }) => publish('', 'q', {}),
  })) {
    it(`a ${what} from a callback that outlives its handler`, async () => {
      const answered = gate()
      const run = (_, context) => void answered.then(() => late(context)).catch(() => {})
      await site.serve({ handlers: { work: handler({ run }) } })
      expect((await alice.json('work', {}, { messageId: `late ${what}` })).status).to.equal(200)
      answered.open()
      const [line] = await until(() => errors().length > 0 && errors(), { timeoutMs: 3000 })
      expect(line).to.include({ id: `late ${what}`, operation: 'work' })
      expect(line.error).to.include('Is an await missing?')
    })
  }

  it('an ordering key that is neither text nor a number', async () => {
    await site.serve({ handlers: { work: handler({ orderingKey: (async () => 'key') as any, run: () => ({}) }) } })
    expect((await alice.json('work')).status).to.equal(500)
    expect(errors()[0].error).to.include('orderingKey must return text')
  })

  it('a replyTo that names no queue, which is logged at a bounded rate', async () => {
    const { events } = await site.serve({ handlers: { note } })
    let lost = 0
    events.on('replyLost', () => lost++)
    for (let n = 0; n < 20; n++) await alice.sendJson('note', { note: 'a' }, { replyTo: 'exchange/key' })
    await until(() => lost === 20)
    expect(site.logs.filter(({ level }) => level === 'warn').map(({ replyTo }) => replyTo)).to.eql(['exchange/key'])
  })

  it("a time of sending that may be the broker's, under a horizon", async () => {
    await site.serve({ handlers: { note }, horizonMs: 60_000 })
    const now = Math.floor(Date.now() / 1000)
    // What RabbitMQ's timestamp interceptor makes of any message.
    const stamped = (headers) =>
      alice.json('note', { note: 'a' }, { timestamp: now, headers: { timestamp_in_ms: Date.now(), ...headers } })
    expect((await stamped({})).json.error.message).to.include('sent-at is required')
    expect((await stamped({ 'sent-at': 'yesterday' })).status).to.equal(400)
    expect((await stamped({ 'sent-at': now - 3600 })).status).to.equal(410)
    expect(await ledger.notes()).to.eql([])
    for (const time of [now, `${now}`, { '!': 'timestamp', value: now }]) {
      expect((await stamped({ 'sent-at': time })).status).to.equal(200)
    }
  })

  it('a listener that throws or rejects, which harms nothing', async () => {
    const run = (_, { publish }) => publish('', 'nowhere', {})
    const { events } = await site.serve({ handlers: { work: handler({ run }) }, database: { poolSize: 2 } })
    const names = ['group', 'answered', 'outboxFilled', 'parked']
    let heard = 0
    for (const name of names) {
      events.prependListener(name, () => expect.fail('Thrown'))
      events.on(name, () => Promise.reject(new Error('Rejected')))
    }
    events.on('parked', () => heard++)
    for (let n = 0; n < 3; n++) expect((await alice.json('work')).status).to.equal(200)
    await until(() => heard === 3)
    const logged = errors().map(({ event, error }) => `${event} ${error}`)
    expect(logged).to.include.members(names.flatMap((name) => [`${name} Thrown`, `${name} Rejected`]))
  })

  it("a precheck's 503 for a one-way request, which counts as an attempt", async () => {
    let checks = 0
    const precheck = () => (checks++, new Failure(503, 'closed', 'Closed for the night'))
    await site.serve({ handlers: { work: handler({ precheck, run() {} }) }, oneWayAttempts: 2 })
    await alice.sendJson('work')
    const parked = () => site.sql('SELECT cause, detail FROM reprise_data.parked')
    await until(async () => (await parked()).length > 0 || checks > 2)
    expect(await parked()).to.eql([{ cause: 'failed', detail: '503 closed: Closed for the night' }])
    expect(checks).to.equal(2)
  })

  it('a precheck that is asynchronous, a step that forgets next(), and wording that fails', async () => {
    const handlers = {
      early: handler({ precheck: (() => sleep(1)) as any, run() {} }),
      forgetful: handler({ steps: [async () => {}], run() {} }),
      wordy: handler({ wordFailure: () => expect.fail('Lost for words'), run: () => new Refusal('no', 'No') }),
    }
    await site.serve({ handlers })
    const replies: any[] = []
    for (const name of Object.keys(handlers)) replies.push(await alice.json(name))
    expect(replies.map(({ status }) => status)).to.eql([500, 500, 409])
    expect(
      errors()
        .map(({ error }) => error)
        .join(),
    ).to.match(/asynchronous.*next\(\).*Lost for words/)
  })

  it('nor is a caller misled by the width of an integer in a header', async () => {
    const proxy = await TcpProxy.start(site.amqpUrl)
    site.defer(() => proxy.close())
    const run = (_, { setHeader, publish }) => {
      setHeader('count', 5)
      publish('', 'nowhere', {}, { headers: { lines: 5 } })
    }
    await site.serve({ handlers: { work: handler({ run }) }, amqpUrl: proxy.url })
    for (const [name, value] of Object.entries({ status: 200, count: 5, lines: 5 })) {
      // In a field table, I marks a signed integer of 32 bits.
      let seen = false
      void proxy.cutOn(Buffer.from(`${name}I\0\0\0${String.fromCharCode(value)}`, 'latin1')).then(() => (seen = true))
      await alice.json('work')
      await until(() => seen, { timeoutMs: 5000, what: name })
    }
  })
})
