import { expect } from 'chai'
import { z } from 'zod'
import { lookUp } from '../../src/admin/look-up.js'
import { discardParked, redriveParked } from '../../src/admin/parked.js'
import { handler } from '../../src/index.js'
import { pause, resume } from '../../src/store/paused.js'
import { eventually, numbered, together } from '../faults/together.js'
import { FORMS } from '../handlers/support.js'
import { write } from '../support/ledger.js'

const WAITING = 'reprise_data.waiting'
const RETRIED = 'leased_by IS NULL AND attempts > 0'
/** The key is a note's first letter. */
const keyed = { input: z.object({ note: z.string() }), orderingKey: ({ note }) => note[0] }

/** Writes its note, and fails for those in `broken`. */
function fragile(broken: Set<string>, options = {}, form = 'run') {
  const run = async ({ note }, { db }) => {
    await write(db, note)
    if (broken.has(note)) throw new Error('The dependency is down')
  }
  return FORMS[form](run, { ...keyed, ...options })
}

const rowOf = async (site) =>
  (await site.sql(`SELECT *, extract(epoch FROM run_at - now())::float8 AS wait FROM ${WAITING} WHERE ${RETRIED}`))[0]

/** Lets the one failing request have its next attempt now, and waits until that has failed too. */
async function failAgain(site, change) {
  const hurry = `UPDATE ${WAITING} SET run_at = now(), last_error = NULL, ${change} WHERE ${RETRIED} RETURNING id`
  await eventually(async () => (await site.sql(hurry))[0])
  return eventually(async () => (await site.parked())[0] ?? rowOf(site).then((row) => row?.last_error && row))
}

const waitsBehind = (form) => async (site) => {
  const broken = new Set(['a3'])
  const [alice, ids] = [await site.caller(), numbered(200, 'a')]
  await site.declare()
  await site.fill(alice, 'work', [...ids.slice(0, 100), 'b0'])
  await site.serve({ handlers: { work: fragile(broken, { retry: { maxDelay: '1s' } }, form) } })
  await eventually(() => rowOf(site))
  await site.fill(alice, 'work', ids.slice(100))
  await eventually(async () => (await site.count(WAITING)) === 197 && (await site.notes()).length === 4)
  expect((await alice.json('work', { note: 'a call' })).status).to.equal(200)
  broken.clear()
  await site.expectOnce([...ids, 'b0', 'a call'])
  expect((await site.notes()).filter((note) => /^a\d/.test(note))).to.eql(ids)
}

/** a0 is parked, and a1 and a2 wait behind it, in a worker that has never seen it. */
async function parkFirst(site, broken) {
  const [alice, handlers] = [await site.caller(), { work: fragile(broken, { retry: { attempts: 1 } }) }]
  const first = await site.serve({ handlers })
  await site.fill(alice, 'work', ['a0', 'a1'])
  await eventually(async () => (await site.parked()).length === 1 && (await site.count(WAITING)) === 1)
  await first.stop()
  await site.serve({ handlers })
  await site.fill(alice, 'work', ['a2', 'b0'])
  await eventually(async () => (await site.count(WAITING)) === 2 && (await site.notes()).length === 1)
}

describe('a one-way request that fails', () => {
  together({
    'is tried for an hour, at most five minutes apart, and then parked': async (site) => {
      await site.serve({ handlers: { work: fragile(new Set(['a'])) } })
      await site.fill(await site.caller(), 'work', ['a'])
      const row = await failAgain(site, `attempts = 40, failing_since = now() - interval '50 minutes'`)
      expect(row.attempts).to.equal(41)
      expect(row.wait).to.be.within(140, 300)
      expect((await failAgain(site, `failing_since = now() - interval '59 minutes'`)).wait).to.be.within(1, 60)
      expect(await failAgain(site, `failing_since = now() - interval '1 hour'`)).to.include({
        id: 'a',
        cause: 'failed',
      })
    },

    "follows its handler's retry, which wins over the worker's attempts": async (site) => {
      const work = fragile(new Set(['a']), { retry: { for: '24h', maxDelay: '10m' } })
      await site.serve({ handlers: { work }, oneWayAttempts: 1 })
      await site.fill(await site.caller(), 'work', ['a'])
      expect((await failAgain(site, `attempts = 40, failing_since = now() - interval '23 hours'`)).wait).to.be.within(
        290,
        600,
      )
      expect(await failAgain(site, `failing_since = now() - interval '24 hours'`)).to.include({ cause: 'failed' })
    },

    'comes back with a header that only looks like bytes': async (site) => {
      const [headers, seen] = [
        { odd: { type: 'Buffer', data: [{ toString: 'x' }] }, bytes: Buffer.from('ab') },
        [] as any[],
      ]
      const run = (_, { request }) => (seen.push(request.headers) > 1 ? {} : expect.fail('Once'))
      await site.serve({ handlers: { work: handler({ run }) } })
      await site.fill(await site.caller(), 'work', ['a'], { headers })
      await eventually(() => seen.length === 2)
      expect(seen[1]).to.deep.include(headers)
    },

    'is not parked, nor any of 1,000 beside it, by an outage that outlasts five attempts': async (site) => {
      const ids = numbered(1000)
      const broken = new Set(ids)
      const work = fragile(broken, { orderingKey: undefined, retry: { maxDelay: '500ms' } }, 'shareTransaction')
      await site.serve({ handlers: { work } })
      await site.fill(await site.caller(), 'work', ids)
      await eventually(async () => (await site.count(`${WAITING} WHERE attempts > 5`)) === ids.length)
      broken.clear()
      await site.expectOnce(ids)
      expect(await site.parked()).to.eql([])
    },
  })

  it('cannot be given a retry, a concurrency or a holdKey that makes no sense', () => {
    for (const [options, message] of [
      [{ retry: { for: '24' } }, 'retry.for: "24" is not a duration'],
      [{ retry: { maxDelay: 500 } }, 'retry.maxDelay: "500" is not a duration'],
      [{ retry: { attempts: 0 } }, 'attempts must be a whole number from 1'],
      [{ retry: { tries: 3 } }, 'no option "tries"'],
      [{ retry: 3 }, 'must be an object'],
      [{ concurrency: 0 }, 'concurrency must be a whole number from 1'],
      [{ holdKey: false }, 'holdKey needs an orderingKey'],
    ] as any) {
      expect(() => handler({ run() {}, ...options })).to.throw(TypeError, message)
    }
  })
})

describe('an ordering key', () => {
  together({
    'holds through retries, for one-way requests and not for calls': waitsBehind('run'),
    'does so in a shared transaction': waitsBehind('shareTransaction'),
    'does so in a set': waitsBehind('runMany'),

    'holds while its request is parked, which keeps its place through a redrive': async (site) => {
      const broken = new Set(['a0'])
      await parkFirst(site, broken)
      expect((await lookUp(site.sql, 'a2')).waiting[0].why).to.match(/until parked record \d+ is redriven or discarded/)
      broken.clear()
      await redriveParked(site.sql, {})
      await site.expectOnce(['b0', 'a0', 'a1', 'a2'])
      expect(await site.notes()).to.eql(['b0', 'a0', 'a1', 'a2'])
    },

    'is let go by a discard': async (site) => {
      await parkFirst(site, new Set(['a0']))
      await discardParked(site.sql, {})
      await site.expectOnce(['b0', 'a1', 'a2'])
      expect(await site.notes()).to.eql(['b0', 'a1', 'a2'])
    },

    'is let go at the next purge if its parked request is deleted by hand': async (site) => {
      await parkFirst(site, new Set(['a0']))
      await site.sql('DELETE FROM reprise_data.parked')
      await site.serve({ handlers: { work: fragile(new Set()) } })
      await site.expectOnce(['b0', 'a1', 'a2'])
    },

    'is not held by a request whose handler opts out': async (site) => {
      await site.serve({ handlers: { work: fragile(new Set(['a0']), { holdKey: false }) } })
      await site.fill(await site.caller(), 'work', ['a0', 'a1'])
      await eventually(() => rowOf(site))
      await site.fill(await site.caller(), 'work', ['a2'])
      await eventually(async () => (await site.notes()).length === 2)
      expect(await site.notes()).to.eql(['a1', 'a2'])
    },

    'holds through a pause of one operation, for the others too': async (site) => {
      const broken = new Set<string>()
      await pause(site.sql, 'first')
      await site.serve({ handlers: { first: fragile(broken), second: fragile(broken) } })
      const alice = await site.caller()
      for (const [note, operation] of Object.entries({ a0: 'first', a1: 'second', a2: 'first', b0: 'second' })) {
        await site.fill(alice, operation, [note])
      }
      await eventually(async () => (await site.count(WAITING)) === 3 && (await site.notes()).length === 1)
      await resume(site.sql, 'first')
      await site.expectOnce(['b0', 'a0', 'a1', 'a2'])
      expect(await site.notes()).to.eql(['b0', 'a0', 'a1', 'a2'])
    },

    'may be any text': async (site) => {
      const broken = new Set(['a0', 'b0'])
      const orderingKey = ({ note }) => (note[0] === 'a' ? 'nul \0 and \ud800 "\\' : `${'long'.repeat(5000)}${note[0]}`)
      await site.serve({ handlers: { work: fragile(broken, { orderingKey, retry: { maxDelay: '1s' } }) } })
      await site.fill(await site.caller(), 'work', ['a0', 'a1', 'b0', 'b1', 'c0'])
      await eventually(async () => (await site.count(WAITING)) === 4 && (await site.notes()).length === 1)
      broken.clear()
      await site.expectOnce(['a0', 'a1', 'b0', 'b1', 'c0'])
    },

    'that is held shows in the metrics, in doctor and in replies show': async (site) => {
      const { httpPort } = await site.serve({ handlers: { work: fragile(new Set(['a0'])) }, httpPort: 0 })
      await site.fill(await site.caller(), 'work', ['a0', 'a1', 'a2'])
      await eventually(async () => (await site.count(WAITING)) === 3)
      const scrape = async () => (await fetch(`http://127.0.0.1:${httpPort}/metrics`)).text()
      const metrics = await eventually(() => scrape().then((text) => text.includes('reason=') && text))
      expect(metrics).to.include('reprise_waiting_requests{operation="work",reason="retry"} 1')
      expect(metrics).to.include('reprise_waiting_requests{operation="work",reason="key"} 2')
      expect(metrics).to.match(/reprise_waiting_age_seconds\{operation="work",reason="retry"\} \d/)
      const commands = [['doctor'], ['replies', 'show', 'a0'], ['replies', 'show', 'a2']]
      const [doctor, first, last] = await Promise.all(commands.map((args) => site.cli(args)))
      expect(doctor.stdout).to.match(/Requests of work have been retried since 20\S+: 1\. .*The dependency is down/)
      expect(doctor.stdout).to.match(/Requests of work have been held back by their ordering key since 20\S+: 2\./)
      expect(first.stdout).to.match(
        /^Waiting for its next attempt\. It has failed .* since 20.*The dependency is down/s,
      )
      expect(last.stdout).to.include('Held back by its ordering key, behind the request "a0".')
    },
  })
})
