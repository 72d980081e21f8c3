import { expect } from 'chai'
import { handlers } from './faulty-app.js'
import { eventually, expectAnswered, FAULTY_APP, numbered, together } from './together.js'

const go = (site) => site.sql(`INSERT INTO ledger (note) VALUES ('go')`)
const inHandler = (worker) => eventually(() => worker.output().includes('in the handler'))

/** A worker is killed once it has tried to publish a reply, which `delivered` or did not. It gets no confirm. */
const killedAtReply = (deliver) => async (site) => {
  const proxy = await site.proxy(site.amqpUrl)
  const victim = await site.spawnWorker({ app: FAULTY_APP, env: { AMQP_URL: proxy.url } })
  const { replyTo, read } = await site.mailbox()
  const replies = await read()
  const cut = proxy.cutOn('processed-at', { deliver }).then(() => victim.stop('SIGKILL'))
  await site.fill(await site.caller(), 'note', ['a'], { replyTo })
  await cut
  expect(await site.notes()).to.deep.equal(['a'])
  await site.serve({ handlers })
  await eventually(() => replies.some(({ replayed }) => replayed))
  await eventually(() => replies.length === (deliver ? 2 : 1))
  expect(new Set(replies.map((reply) => `${reply.status} ${reply['processed-at']}`)).size).to.equal(1)
  await site.expectOnce(['a'])
}

/** Workers are started again whenever they end, as a supervisor would, until the request that ends them is parked. */
const poison = (operation, type) => async (site) => {
  await site.declare(type)
  const alice = await site.caller()
  const { replyTo, read } = await site.mailbox()
  const [before, after] = [numbered(5, 'before'), numbered(30, 'after')]
  const replies = await read()
  await site.fill(alice, 'note', before, { replyTo })
  await site.fill(alice, operation, ['poison'], { replyTo })
  await site.fill(alice, 'note', after, { replyTo })
  let crashes = -1
  while (!replies.some(({ id }) => id === 'poison') && ++crashes < 10) {
    const { process } = await site.spawnWorker({
      app: FAULTY_APP,
      env: { REPRISE_FREEZE_LIMIT: '1500ms' },
      wait: false,
    })
    await eventually(() => process.signalCode ?? process.exitCode ?? replies.some(({ id }) => id === 'poison'))
  }
  expect(crashes).to.be.within(5, 7)
  await site.expectOnce([...before, ...after])
  const neighbours = () => replies.filter(({ id }) => id !== 'poison')
  await eventually(() => new Set(neighbours().map(({ id }) => id)).size === before.length + after.length)
  await expectAnswered(neighbours(), [...before, ...after])
  expect((await site.parked()).map(({ id, cause }) => [id, cause])).to.deep.equal([['poison', 'crash']])
  const resend = await alice.json(operation, { note: 'poison' }, { messageId: 'poison' })
  expect([resend.status, resend.json.error.code]).to.deep.equal([500, 'parked'])
}

describe('workers that crash or freeze', () => {
  together({
    'kill -9 before the commit: the request runs again elsewhere': async (site) => {
      const victim = await site.spawnWorker({ app: FAULTY_APP })
      const { replyTo, read } = await site.mailbox()
      await site.fill(await site.caller(), 'wait', ['a'], { replyTo })
      await inHandler(victim)
      await victim.stop('SIGKILL')
      await site.serve({ handlers: { wait: handlers.note } })
      const replies = await read()
      await expectAnswered(replies, ['a'])
      expect(replies[0]).to.not.have.property('replayed')
      await site.expectOnce(['a'])
    },
    'kill -9 between commit and publish: the stored reply is sent': killedAtReply(false),
    'kill -9 between publish and acknowledgement: the same reply comes twice': killedAtReply(true),

    'SIGSTOP with a row locked: the lock is freed, and the run does not commit when it wakes': async (site) => {
      await site.sql('CREATE TABLE account AS SELECT 0 AS cents')
      const frozen = await site.spawnWorker({ app: FAULTY_APP, env: { AMQP_URL: `${site.amqpUrl}?heartbeat=3` } })
      const { replyTo, read } = await site.mailbox()
      await site.fill(await site.caller(), 'lock', ['a'], { replyTo })
      await inHandler(frozen)
      frozen.process.kill('SIGSTOP')
      await go(site)
      await site.sql(`SET lock_timeout = '20s'; UPDATE account SET cents = cents + 10`)
      await site.spawnWorker({ app: FAULTY_APP })
      await expectAnswered(await read(), ['a'])
      frozen.process.kill('SIGCONT')
      await eventually(() => frozen.output().includes('Consuming again'))
      expect(await frozen.stop()).to.equal(0)
      expect(await site.sql('SELECT cents FROM account')).to.deep.equal([{ cents: 11 }])
      await site.expectOnce(['a', 'go'])
    },

    'commits a handler that computes for longer than a suspended worker keeps its locks': async (site) => {
      await site.spawnWorker({ app: FAULTY_APP })
      expect((await (await site.caller()).json('compute', { note: 'a' })).status).to.equal(200)
      await site.expectOnce(['a'])
    },

    'survives a publish from a timer that outlives its handler': async (site) => {
      const [worker, alice] = [await site.spawnWorker({ app: FAULTY_APP }), await site.caller()]
      await alice.json('late')
      await eventually(() => worker.output().includes('A late call'))
      expect((await alice.json('note', { note: 'a' })).status).to.equal(200)
    },

    'parks a request that kills the process, and answers its neighbours': poison('crash', 'quorum'),
    'parks a request that freezes the process, also from a classic queue': poison('freeze', 'classic'),

    'loses nothing in 25 crashes in a row, on a queue that drops a message after 5 deliveries': async (site) => {
      await site.declare('quorum', { 'x-delivery-limit': 5 })
      const alice = await site.caller()
      const [poisons, neighbours] = [numbered(25, 'poison'), numbered(25, 'neighbour')]
      for (const [index, id] of poisons.entries()) {
        await site.fill(alice, 'crash', [id])
        await site.fill(alice, 'note', [neighbours[index]])
        const worker = await site.spawnWorker({ app: FAULTY_APP, wait: false })
        expect(await worker.exited).to.equal('SIGKILL')
      }
      await site.serve({ handlers: { note: handlers.note, crash: handlers.note } })
      const accounted = async () => [...(await site.notes()), ...(await site.parked()).map(({ id }) => id)]
      await eventually(async () => (await accounted()).length >= 50)
      expect(await accounted()).to.have.members([...poisons, ...neighbours])
      expect(await site.notes()).to.include.members(neighbours)
    },
  })
})
