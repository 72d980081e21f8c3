import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'chai'
import { z } from 'zod'
import { Failure, handler } from '../../src/index.js'
import { pause, resume } from '../../src/store/paused.js'
import { eventually, numbered, together } from '../faults/together.js'
import { FORMS } from '../handlers/support.js'
import { gate, noteInput, runNote, write } from '../support/ledger.js'

const WAITING = 'reprise_data.waiting'
const IDS = numbered(5)
const orderingKey = () => 'key'

/** Writes its note, but fails the first request the first `times`. */
function failsAtFirst(times = 1) {
  return async ({ note }, { db }) => {
    await write(db, note)
    if (note === IDS[0] && times-- > 0) throw new Error('Not yet')
  }
}

/** Makes rows of the requests, which are then claimed together. */
async function defer(site, work) {
  await pause(site.sql, 'work')
  await site.serve({ handlers: { work } })
  await site.fill(await site.caller(), 'work', IDS)
  await eventually(async () => (await site.count(WAITING)) === IDS.length)
}

async function expectInOrder(site) {
  await site.expectOnce(IDS)
  expect(await site.notes()).to.eql(IDS)
}

describe('the requests behind one that fails', () => {
  together({
    'wait though their schemas were still running': async (site) => {
      const input = z.object({ note: z.string() }).refine(({ note }) => sleep(note === IDS[0] ? 0 : 150, true))
      await defer(site, handler({ input, orderingKey, run: failsAtFirst() }))
      await resume(site.sql, 'work')
      await expectInOrder(site)
    },

    'wait though a retry fails before its key is read': async (site) => {
      let refusals = 0
      const precheck = ({ note }: any) =>
        note === IDS[0] && refusals-- > 0 ? new Failure(503, 'busy', 'Busy') : undefined
      await defer(site, handler({ input: noteInput, orderingKey, precheck, run: failsAtFirst(0) }))
      refusals = 2
      await resume(site.sql, 'work')
      await expectInOrder(site)
    },

    'wait though its channel has closed, so that it cannot be deferred': async (site) => {
      const [proxy, running, lost] = [await site.proxy(site.amqpUrl), gate(), gate()]
      const run = async (input, context) => {
        running.open()
        await lost
        if (input.note === IDS[0] && !site.logged(/Request failed/)) throw new Error('Not yet')
        return runNote(input, context)
      }
      await site.declare()
      await site.fill(await site.caller(), 'work', IDS)
      await site.serve({
        handlers: { work: FORMS.runMany(run, { input: noteInput, orderingKey }) },
        amqpUrl: proxy.url,
      })
      await running
      proxy.refuse()
      await eventually(() => site.logged(/Not consuming/))
      lost.open()
      await eventually(() => site.logged(/Request failed/))
      await sleep(300)
      expect(await site.notes()).to.eql([])
      proxy.restore()
      await expectInOrder(site)
    },

    'do not count as overflow, even if they leave before they are looked up': async (site) => {
      const busy = gate()
      site.defer(busy.open)
      const run = async ({ note }, context) =>
        note === 'first' ? expect.fail('No') : (await busy, runNote({ note }, context))
      const keyed = { orderingKey: ({ note }) => (note === 'busy' ? note : 'key'), retry: { attempts: 1 } }
      await site.serve({ handlers: { work: handler({ input: noteInput, run, concurrency: 1, ...keyed }) } })
      const alice = await site.caller()
      await site.fill(alice, 'work', ['first'])
      await eventually(async () => (await site.parked()).length === 1)
      await site.fill(alice, 'work', ['busy', ...numbered(200)])
      await eventually(async () => (await site.count(WAITING)) > 100)
      expect(await site.count(`${WAITING} WHERE overflow`)).to.equal(0)
      busy.open()
    },
  })
})
