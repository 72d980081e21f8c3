import { expect } from 'chai'
import { handler } from '../../src/index.js'
import { note, noteInput, runNote, useLedger } from '../support/ledger.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'

describe('one-way requests', () => {
  const site = useSite()
  const ledger = useLedger(site)
  const parked = async (count) => {
    const rows = () => site.sql('SELECT * FROM reprise_data.parked ORDER BY id')
    await until(async () => (await rows()).length >= count)
    return rows()
  }
  let alice
  beforeEach(async () => (alice = await site.caller('alice')))

  it('take effect once, however often they are sent', async () => {
    await site.serve({ handlers: { note } })
    for (const messageId of ['a', 'a', 'a']) await alice.sendJson('note', { note: 'once' }, { messageId })
    expect((await alice.json('note', { note: 'once' }, { messageId: 'a' })).headers.replayed).to.be.true
    expect(await ledger.notes()).to.deep.equal(['once'])
  })

  it('are parked whole when invalid, with their verified sender', async () => {
    await site.serve({ handlers: { note }, maxBodyBytes: 100 })
    const bodies = [
      Buffer.from([0xff, 0, 1]),
      '<request><nope/></request>',
      '<request><note/></request>',
      'x'.repeat(101),
    ]
    for (const body of bodies) await alice.send(body)
    await alice.send('<request><note note="a"/></request>', { userId: undefined })
    const rows = await parked(5)
    expect(rows.map(({ cause }) => cause)).to.deep.equal(Array(5).fill('invalid'))
    expect(rows.map(({ detail }) => detail.slice(0, 3))).to.have.members(['400', '404', '400', '413', '401'])
    const ofAlice = rows.filter(({ login }) => login === 'alice')
    expect(ofAlice.map(({ body }) => body)).to.have.deep.members(bodies.map((body) => Buffer.from(body)))
  })

  it('are parked when refused, with nothing stored and nothing written', async () => {
    await site.serve({ handlers: { note, guarded: handler({ rights: ['r_x'], run: () => ({}) }) } })
    await alice.sendJson('note', { note: 'a', end: 'refuse' }, { messageId: 'refused' })
    await alice.sendJson('guarded', {}, { messageId: 'refused' })
    expect((await parked(2)).map(({ cause }) => cause)).to.deep.equal(['refused', 'refused'])
    expect(await site.sql(`SELECT FROM reprise_data.replies WHERE request_id = 'refused'`)).to.be.empty
    expect(await ledger.notes()).to.be.empty
  })

  it('are parked once when resent, but each time when they have no id', async () => {
    await site.serve({ handlers: { note } })
    for (const messageId of ['same', 'same', undefined, undefined]) await alice.send('junk', { messageId })
    expect((await parked(3)).map((row) => row.request_id)).to.deep.equal(['same', null, null])
  })

  it('are retried when the handler throws, and parked when the attempts run out', async () => {
    const runs = { heals: 0, hopeless: 0 }
    const flaky = handler({
      input: noteInput,
      run: ({ note }, context) =>
        runNote({ note, end: ++runs[note] > 1 && note === 'heals' ? 'return' : 'throw' }, context),
    })
    await site.serve({ handlers: { flaky }, oneWayAttempts: 3 })
    for (const note of ['heals', 'hopeless']) await alice.sendJson('flaky', { note })
    expect((await parked(1))[0]).to.include({ cause: 'failed', detail: 'secret of hopeless' })
    expect(runs).to.deep.equal({ heals: 2, hopeless: 3 })
    expect(await ledger.notes()).to.deep.equal(['heals'])
    expect(await site.sql('SELECT FROM reprise_data.waiting')).to.be.empty
  })
})
