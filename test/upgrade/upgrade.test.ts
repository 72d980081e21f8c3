// Through the public API and the command alone, so that it holds however the tables and the code change.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { connect } from 'amqplib'
import { expect } from 'chai'
import { createDataSource, migrate } from '../../src/index.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'
import { handlers, runs } from './app.js'
import { emptyDatabase, loadSample, readSample } from './load.js'
import { ALL_ENTRIES, BATCH_FLAGS, describeMessage, SAMPLES, WORKER_LOGIN } from './sample.js'

const APP = fileURLToPath(new URL('app.ts', import.meta.url))

/** A worker runs these as soon as it starts. */
const DUE = ['waiting-leased', 'waiting-retry']

for (const version of readdirSync(SAMPLES)) {
  describe(`the data that ${version} stored`, () => {
    const site = useSite()
    let facts
    /** What has arrived in the sample's other queues: the outbox's messages, and replies. */
    let messages, replies

    async function listen() {
      const connection = await connect(site.amqpUrl)
      site.defer(() => connection.close())
      const channel = await connection.createChannel()
      ;[messages, replies] = [[], []]
      const keep = (message) => (message.properties.headers.status ? replies : messages).push(message)
      for (const name of ['events', 'full', 'absent']) {
        await channel.assertQueue(`${site.queue}.${name}`, { exclusive: true })
        await channel.consume(`${site.queue}.${name}`, keep, { noAck: true })
      }
      await channel.assertExchange(`${site.queue}.exchange`, 'fanout', { autoDelete: true })
      await channel.bindQueue(`${site.queue}.events`, `${site.queue}.exchange`, '')
    }

    async function serve() {
      runs.length = 0
      const dataSource = createDataSource({ url: site.databaseUrl })
      site.defer(() => dataSource.destroy())
      await migrate(dataSource)
      await listen()
      return site.serve({ handlers, dataSource })
    }

    async function upgrade() {
      facts = await loadSample(site, version)
      return serve()
    }

    async function reprise(args, code = 0) {
      const result = await site.cli(args)
      expect(result.code, result.stderr).to.equal(code)
      return result.stdout
    }
    const printed = async (...args) => JSON.parse(await reprise([...args, '--json']))
    const replay = async (args, code?) => (await reprise(['replay', ...args], code)).trim().split('\n').map(JSON.parse)
    const restore = () => replay(['--direct', join(SAMPLES, version, 'journal'), '--app', APP])

    const entriesOf = (prefix) =>
      site.sql('SELECT request, user_id::int, note FROM entries WHERE starts_with(request, $1) ORDER BY 1', [prefix])
    const untilEntries = (prefix, count) => until(async () => (await entriesOf(prefix)).length >= count)
    const newRuns = () => runs.filter((id) => !DUE.includes(id))
    const untilReceived = async (expected) => {
      await until(() => messages.length >= expected.length)
      // The relay adds the header `sent-at`, which a sample's release may not have known.
      const timeless = (message) => ({ ...message, headers: { ...message.headers, 'sent-at': null } })
      expect(messages.map(describeMessage).map(timeless)).to.have.deep.members(expected.map(timeless))
      for (const { properties } of messages) expect(properties.headers['sent-at']).to.equal(properties.timestamp)
    }
    const expectReply = async (correlationId, body) => {
      const reply = await until(() => replies.find(({ properties }) => properties.correlationId === correlationId))
      expect([reply.properties.headers.status, reply.content.toString()]).to.eql([200, body])
    }

    it('has rows in every table, migrates, and is listed as it was', async () => {
      facts = await loadSample(site, version)
      const tables = await site.sql(`SELECT tablename FROM pg_tables WHERE schemaname = 'reprise_data'`)
      expect(tables).to.have.length.above(11)
      for (const { tablename } of tables) {
        expect(await site.sql(`TABLE reprise_data.${tablename}`), tablename).not.to.be.empty
      }
      await reprise(['migrate'])
      expect(await reprise(['migrate'])).to.include('up to date')

      // A later version may say more of each.
      const expectListed = (listed, expected) => {
        expect(listed).to.have.length(expected.length)
        for (const [index, each] of expected.entries()) expect(listed[index]).to.deep.include(each)
      }
      expectListed(await printed('user', 'list'), facts.users)
      expectListed(await printed('locks', 'list'), facts.locks)
      expectListed(await printed('pause'), [{ operation: 'ordered' }])
      const newestFirst = facts.parked.map(({ id, cause, requestId }) => ({ id, cause, requestId })).toReversed()
      expectListed(await printed('parked', 'list'), newestFirst)
      expectListed(await Promise.all(facts.parked.map(({ id }) => printed('parked', 'show', id))), facts.parked)
    })

    describe('answers a resend, and runs nothing', () => {
      const { answered, expired } = JSON.parse(readSample(version, 'facts.json'))
      before(upgrade)
      afterEach(() => expect(newRuns()).to.eql([]))
      const resend = async ({ body, ...properties }) =>
        (await site.caller(properties.userId)).xml(body.base64 ? Buffer.from(body.base64, 'base64') : body, properties)
      const stored = (id) => facts.answered.find(({ request }) => request.messageId === id)

      for (const { messageId } of answered.map(({ request }) => request)) {
        it(`of ${messageId}`, async () => {
          const { request, reply } = stored(messageId)
          const { body, headers, properties } = await resend(request)
          const expected = { ...reply, headers: { ...reply.headers, replayed: true } }
          expect({ body, headers, contentType: properties.contentType }).to.eql(expected)
        })
      }

      for (const { request, reply } of expired) {
        it(`of ${request.messageId}, with 410`, async () => {
          expect((await resend(request)).headers).to.include({ status: 410, 'original-status': reply.headers.status })
        })
      }

      it("from the user's second login, and under the resend header", async () => {
        const { request, reply } = stored('xml-plain')
        const underHeader = { messageId: 'another', correlationId: 'xml-plain', headers: { resend: true } }
        for (const change of [{ userId: 'dave' }, underHeader]) {
          expect((await resend({ ...request, ...change })).body).to.equal(reply.body)
        }
      })

      it('with other input, with 422', async () => {
        const { request } = stored('xml-plain')
        expect((await resend({ ...request, body: request.body.replace('007', '7') })).status).to.equal(422)
      })

      it('of a request that is parked for crashes, with 500', async () => {
        const { body, properties } = facts.parked.find(({ cause }) => cause === 'crash')
        expect((await resend({ ...properties, body })).json.error.code).to.equal('parked')
      })
    })

    it('runs the requests that wait, and the paused ones in order after a resume', async () => {
      await upgrade()
      await untilEntries('waiting-', 2)
      await expectReply('waiting-leased', '<response><record note="leased" user="1"/></response>')
      expect((await (await site.caller()).json('ordered', { note: 'early' })).status).to.equal(503)
      expect(runs).to.have.members(DUE)

      await reprise(['resume', 'ordered'])
      await untilEntries('waiting-', 5)
      expect(newRuns()).to.eql(['waiting-paused-1', 'waiting-paused-2', 'waiting-paused-3'])
      const notes = ['leased', 'paused 1', 'paused 2', 'paused 3', 'retry']
      expect((await entriesOf('waiting-')).map(({ note }) => note)).to.eql(notes)
    })

    it('redrives what is parked, as its senders and under its ids', async () => {
      await upgrade()
      expect(await reprise(['parked', 'redrive', '--all'])).to.include(`Redrove ${facts.parked.length}.`)
      await untilEntries('parked-', 4)
      await untilReceived([...facts.unsent, ...facts.parkedMessages])
      await expectReply('echo', '{"note":"reply refused","user":1,"memo":null}')
      expect(newRuns()).to.have.members(['parked-crash', 'parked-failed', 'parked-refused'])
      expect(await entriesOf('parked-')).to.eql([
        { request: 'parked-crash', user_id: 1, note: 'crash' },
        { request: 'parked-failed', user_id: 42, note: 'failed' },
        { request: 'parked-refused', user_id: 1, note: 'refused' },
        { request: 'parked-reply-refused', user_id: 1, note: 'reply refused' },
      ])

      // The invalid ones come back, with every byte.
      const invalid = facts.parked.filter(({ cause }) => cause === 'invalid')
      const listed = await until(() => printed('parked', 'list').then((all) => all.length >= invalid.length && all))
      const shown = await Promise.all(listed.map(({ id }) => printed('parked', 'show', id)))
      const content = ({ cause, properties, body }) => ({ cause, properties, body })
      expect(shown.map(content)).to.have.deep.members(invalid.map(content))
    })

    it('sends the unsent messages under their ids, and no others', async () => {
      const worker = await upgrade()
      await untilReceived(facts.unsent)
      await worker.stop()
      expect(messages).to.have.length(facts.unsent.length)
    })

    it('keeps locks, rising fences, rights and the record of forced unlocks', async () => {
      await upgrade()
      const [alice, bob, admin] = await Promise.all(['alice', 'bob', 'admin'].map((login) => site.caller(login)))
      const lock = (caller, key) => caller.json('general-lock', { ...key, lock: true })
      const invoice = { id: 1, 'doc-type': 'invoice' }
      const largest = { id: '9223372036854775807' }
      const denied = [await lock(bob, invoice), await lock(alice, largest)]
      expect(denied.map(({ json }) => json.status)).to.eql(['fail', 'fail'])
      const renewed = [await lock(alice, invoice), await lock(alice, { ...largest, holder: 'night' })]
      expect(renewed.map(({ headers }) => headers.fence)).to.eql([facts.locks[0].fence, facts.locks[2].fence])

      const highest = Math.max(...facts.locks.map(({ fence }) => Number(fence)))
      // One has expired, one was freed, and one was freed by force.
      for (const id of [3, 4, 5]) expect(Number((await lock(bob, { id })).headers.fence)).to.be.above(highest)

      expect((await bob.json('admin-unlock', invoice)).status).to.equal(403)
      expect((await admin.json('admin-unlock', invoice)).json).to.include({ userid: '1', status: 'ok' })
      const forced = await site.sql('SELECT lock_id::int FROM reprise_data.forced_unlocks ORDER BY id')
      expect(forced).to.eql([{ lock_id: 5 }, { lock_id: 1 }])
    })

    it('keeps tickets, and their order in the slots', async () => {
      await upgrade()
      const alice = await site.caller()
      const use = async (name) => {
        const { json } = await alice.json('guarded', { note: name }, { headers: { ticket: facts.tickets[name] } })
        return json.error?.code ?? 'spent'
      }
      const outcomes: string[] = []
      // The used slot holds two, so spending one more pushes the first out.
      for (const name of ['forgotten', 'expired', 'used-first', 'unspent', 'unspent', 'used-first', 'used-last']) {
        outcomes.push(`${name}: ${await use(name)}`)
      }
      expect(outcomes).to.eql([
        'forgotten: ticket-unknown',
        'expired: ticket-expired',
        'used-first: ticket-used',
        'unspent: spent',
        'unspent: ticket-used',
        'used-first: ticket-unknown',
        'used-last: ticket-used',
      ])
    })

    it('gives a new login a number that nobody has', async () => {
      await upgrade()
      const { json } = await (await site.caller('carol')).json('record', { note: 'new' })
      expect(json.user).to.be.above(Math.max(...facts.users.map(({ user }) => user)))
    })

    it('replays every line of a batch that is run again', async () => {
      await upgrade()
      const batch = [join(SAMPLES, version, 'batch.jsonl'), ...BATCH_FLAGS]
      const gist = ({ id, status, reply, outcome }) => ({ id, status, reply, outcome })
      const again = (line) => gist({ ...line, outcome: line.status === 200 ? 'replayed' : 'refused' })
      expect((await replay(batch, 1)).map(gist)).to.eql(facts.batch.first.map(again))
      for (const route of [[], ['--direct', '--app', APP]]) {
        expect((await replay([...batch, '--retry-refused', ...route])).map(gist)).to.eql(facts.batch.retried.map(again))
      }
      expect(newRuns()).to.eql([])
    })

    it('comes back from the journal, on an empty database, with the same rows and ids', async () => {
      const { journal, locks } = JSON.parse(readSample(version, 'facts.json'))
      await emptyDatabase(site)
      await reprise(['migrate'])
      await restore()
      expect(await site.sql(ALL_ENTRIES)).to.eql(journal.entries)
      const unlimited = (all) => all.filter(({ expiresAt }) => !expiresAt).map(({ id, user }) => ({ id, user }))
      expect(unlimited(await printed('locks', 'list'))).to.eql(unlimited(locks))
      await serve()
      await untilReceived(journal.messages)
    })

    it('has every line of the journal already', async () => {
      await loadSample(site, version, WORKER_LOGIN)
      await reprise(['migrate'])
      const before = await site.sql(ALL_ENTRIES)
      expect([...new Set((await restore()).map(({ outcome }) => outcome))]).to.have.members([
        'replayed',
        'kept-refused',
      ])
      expect(await site.sql(ALL_ENTRIES)).to.eql(before)
    })
  })
}
