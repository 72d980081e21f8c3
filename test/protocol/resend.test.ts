import { randomUUID } from 'node:crypto'
import { expect } from 'chai'
import { handler } from '../../src/index.js'
import { gate, note, noteInput, runNote, useLedger } from '../support/ledger.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'

describe('resending', () => {
  const site = useSite()
  const ledger = useLedger(site)
  let alice, messageId
  beforeEach(async () => {
    alice = await site.caller('alice')
    messageId = randomUUID()
  })
  const asResend = (resend) => ({ correlationId: messageId, headers: { resend } })

  it('case 1: runs a resend whose original is delayed, and replays to the original', async () => {
    await site.serve({ handlers: { note } })
    const resend = await alice.json('note', { note: 'a' }, asResend(true))
    const original = await alice.json('note', { note: 'a' }, { messageId })
    expect(resend.headers).to.not.have.property('replayed')
    expect(original.headers).to.deep.equal({ ...resend.headers, replayed: true })
    expect(original.body).to.equal(resend.body)
    expect(await ledger.notes()).to.deep.equal(['a'])
  })

  it('case 2: lets copies in one worker wait for the first, and share its reply', async () => {
    const proceed = gate()
    let runs = 0
    const slow = handler({ input: noteInput, run: async (...given) => (runs++, await proceed, runNote(...given)) })
    await site.serve({ handlers: { slow, note } })
    const copies = Array.from({ length: 5 }, () => alice.json('slow', { note: 'a' }, { messageId }))
    const other = alice.json('slow', { note: 'different' }, { messageId })
    await alice.json('note', { note: 'behind them' })
    proceed.open()
    const replies = await Promise.all(copies)
    expect(new Set(replies.map(({ body }) => body)).size).to.equal(1)
    expect(replies.map(({ headers }) => headers.replayed)).to.deep.equal([undefined, true, true, true, true])
    expect((await other).status).to.equal(422)
    expect(runs).to.equal(1)
  })

  for (const [operation, loser] of [
    ['race', 'would have succeeded'],
    ['race-unique', "fails on the winner's rows"],
    ['race-refuse', "refuses over the winner's rows"],
  ]) {
    it(`case 2: across two processes, gives the winner's reply to a run that ${loser}`, async () => {
      await site.sql('CREATE TABLE IF NOT EXISTS uniques (note text PRIMARY KEY); CREATE TABLE IF NOT EXISTS go ()')
      await site.sql('TRUNCATE go')
      const queues = [site.newQueue(), site.newQueue()]
      const app = 'test/protocol/race-app.ts'
      const workers = await Promise.all(queues.map((queue) => site.spawnWorker({ app, args: ['--queue', queue] })))
      const copies = queues.map((queue) => alice.json(operation, { note: operation }, { messageId, queue }))
      await until(() => workers.every((worker) => worker.output().includes('in the handler')))
      await site.sql('INSERT INTO go DEFAULT VALUES')
      const [first, second] = await Promise.all(copies)
      expect([first.status, second.status]).to.deep.equal([200, 200])
      expect(second.body).to.equal(first.body)
      expect([first.headers.replayed, second.headers.replayed]).to.have.members([undefined, true])
      expect(await ledger.notes()).to.deep.equal([operation])
    })
  }

  it('case 3: replays in both ways of resending, with the header typed or as text', async () => {
    const marked = handler({
      input: noteInput,
      run: (input, context) => (context.setHeader('mark', 7), runNote(input, context)),
    })
    await site.serve({ handlers: { marked } })
    const first = await alice.json('marked', { note: 'a' }, { messageId })
    expect(first.headers['processed-at']).to.match(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/)
    for (const properties of [{ messageId }, ...[true, 1, 'true', '1', Buffer.from('true')].map(asResend)]) {
      const again = await alice.json('marked', { note: 'a' }, properties)
      expect(again.body).to.equal(first.body)
      expect(again.headers).to.deep.equal({ ...first.headers, mark: 7, replayed: true })
    }
    expect(await ledger.notes()).to.deep.equal(['a'])
  })

  it('case 4: runs a resend of a failed request as the first', async () => {
    let end = 'throw'
    const flaky = handler({ input: noteInput, run: (input, context) => runNote({ ...input, end }, context) })
    await site.serve({ handlers: { flaky } })
    const failed = await alice.json('flaky', { note: 'a' }, { messageId })
    expect(failed.headers).to.deep.equal({ status: 500 })
    expect(failed.json.error.code).to.equal('internal')
    expect(failed.body).to.not.include('secret')
    expect(site.logs.at(-1)).to.include({ level: 'error', id: messageId, operation: 'flaky', error: 'secret of a' })
    end = 'return'
    expect((await alice.json('flaky', { note: 'a' }, { messageId })).headers).to.not.have.property('replayed')
    expect(await ledger.notes()).to.deep.equal(['a'])
  })

  it('stores a refusal, with its writes undone, so that a late copy cannot succeed', async () => {
    let end = 'refuse'
    const fickle = handler({ input: noteInput, run: (input, context) => runNote({ ...input, end }, context) })
    await site.serve({ handlers: { fickle } })
    const first = await alice.xml('<request><fickle note="a&lt;"/></request>', { messageId })
    end = 'return'
    const again = await alice.xml('<request><fickle note="a&lt;"/></request>', { messageId })
    expect(first.body).to.equal('<response><error code="no-thanks" descr="Refused a&lt;"/></response>')
    expect([first.status, again.status, again.body, again.headers.replayed]).to.deep.equal([409, 409, first.body, true])
    expect(await ledger.notes()).to.be.empty
  })

  it('takes a correlationId for no id unless the resend header says so', async () => {
    await site.serve({ handlers: { note } })
    await alice.json('note', { note: 'a' }, { messageId })
    await alice.json('note', { note: 'a' }, { correlationId: messageId })
    await alice.json('note', { note: 'a' }, asResend(false))
    expect(await ledger.notes()).to.have.length(3)
  })

  it('answers 422 to a reused id, but sees no difference in spacing, quoting or order', async () => {
    await site.serve({ handlers: { note } })
    const send = (body) => alice.xml(body, { messageId })
    await send('<request><note note="a" end="return"/></request>')
    expect((await send("<request>\r\n <note end='return'  note='a'></note>\n</request>")).headers.replayed).to.be.true
    for (const reply of [
      await send('<request><note note="b" end="return"/></request>'),
      await send('<request><note note="a"/></request>'),
      await alice.json('note', { note: 'a', end: 'return' }, { messageId }),
    ]) {
      expect(reply.headers).to.deep.equal({ status: 422 })
      expect(reply.body).to.include('id-reused')
    }
  })

  it('keeps the same id apart by user and by operation', async () => {
    await site.serve({ handlers: { note, other: note } })
    await alice.json('note', { note: 'a' }, { messageId })
    await alice.json('other', { note: 'b' }, { messageId })
    await (await site.caller('bob')).json('note', { note: 'c' }, { messageId })
    expect(await ledger.notes()).to.deep.equal(['a', 'b', 'c'])
  })

  it('lets a stored reply win over a new schema, an unknown operation and a pause', async () => {
    const old = await site.serve({ handlers: { a: note, b: note, c: note } })
    for (const name of 'abc') await alice.json(name, { note: name }, { messageId })
    await old.stop()
    const strict = handler({ input: noteInput.extend({ more: noteInput }), run: () => null })
    await site.serve({ handlers: { a: strict, c: note } })
    await site.sql(`INSERT INTO reprise_data.paused VALUES ('c')`)
    for (const [name, status] of Object.entries({ a: 400, b: 404, c: 503 })) {
      expect((await alice.json(name, { note: name })).status).to.equal(status)
      expect((await alice.json(name, { note: name }, { messageId })).headers).to.include({
        status: 200,
        replayed: true,
      })
    }
  })

  it('answers 410 with the original status once the reply has expired, and does not run again', async () => {
    await site.serve({ handlers: { note } })
    await alice.json('note', { note: 'a' }, { messageId })
    await site.sql('UPDATE reprise_data.replies SET body = NULL')
    const late = await alice.json('note', { note: 'a' }, { messageId })
    expect(late.headers).to.include({ status: 410, 'original-status': 200 })
    expect(late.json.error.code).to.equal('reply-expired')
    expect(await ledger.notes()).to.deep.equal(['a'])
  })

  it('under a horizon, runs only requests whose timestamp is younger', async () => {
    await site.serve({ handlers: { note }, horizonMs: 3_600_000, retentionMs: 3_600_000 })
    const now = Math.floor(Date.now() / 1000)
    const statusAt = async (timestamp) => (await alice.json('note', { note: 'a' }, { timestamp })).status
    expect(await Promise.all([undefined, now * 1000, now - 3700, now - 3500].map(statusAt))).to.deep.equal([
      400, 400, 410, 200,
    ])
    expect(await ledger.notes()).to.have.length(1)
  })
})
