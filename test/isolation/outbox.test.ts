import { connect } from 'amqplib'
import { expect } from 'chai'
import { startRabbit } from '../../src/local/rabbit.js'
import { holding } from '../faults/held.js'
import { eventually, PATIENCE_MS, together } from '../faults/together.js'
import { handlers, listen, parked, unsent } from '../outbox/support.js'
import { servers } from '../support/servers.js'

const store = (site, routingKey, count) =>
  site.sql(
    `INSERT INTO reprise_data.outbox (message_id, operation, exchange, routing_key, properties, body)
     SELECT n, 'announce', '', $1, json_build_object('messageId', n::text), '' FROM generate_series(1, $2::int) n`,
    [routingKey, count],
  )
const announce = (alice, ...queues) => alice.json('announce', { messages: queues.map((queue) => ['', queue, 'news']) })
const reported = (site, routingKey) => site.logs.some((line) => line.level === 'warn' && line.routingKey === routingKey)

describe('the outbox', () => {
  together({
    'holds up nothing for 100,000 messages to a full queue, and reports that one': async (site) => {
      const [alice, inbox, full] = [await site.caller(), await listen(site), site.newQueue()]
      await inbox.channel.assertQueue(full, { arguments: { 'x-max-length': 1, 'x-overflow': 'reject-publish' } })
      await store(site, full, 100_000)
      const { httpPort } = await site.serve({ handlers, httpPort: 0 })
      await announce(alice, full, inbox.queue)
      await eventually(() => inbox.received.length === 1)
      expect(await site.count('reprise_data.outbox WHERE attempts > 0')).to.be.below(2000)
      expect(reported(site, full)).to.equal(true)
      expect((await site.cli(['doctor'])).stdout).to.match(
        new RegExp(`"${full}" have waited since .*Is its queue full`),
      )
      const scrape = async () => (await fetch(`http://127.0.0.1:${httpPort}/metrics`)).text()
      await eventually(async () => (await scrape()).includes('reprise_outbox_failing_targets 1'))
    },

    'does not read its history for each message while a long transaction holds vacuum back': async (site) => {
      const [alice, inbox] = [await site.caller(), await listen(site)]
      await holding(site, 'SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1')
      await store(site, inbox.queue, 20_000)
      await site.sql('UPDATE reprise_data.outbox SET sent_at = now(); ANALYZE reprise_data.outbox')
      const started = performance.now()
      const worker = await site.serve({ handlers })
      for (let sent = 1; sent <= 100; sent++) {
        await announce(alice, inbox.queue)
        await eventually(() => inbox.received.length === sent)
      }
      await worker.stop()
      const searches = (performance.now() - started) / 500
      // A process reports its counts when it ends.
      await worker.dataSource.destroy()
      const read = `SELECT (seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relname = 'outbox'))::float8 AS rows
        FROM pg_stat_user_tables WHERE relname = 'outbox' AND n_tup_ins % 20000 = 100`
      const { rows } = await eventually(async () => (await site.sql(read))[0])
      expect(rows / 20_000, 'passes over the history').to.be.below(searches + 10)
    },
  })

  describe('with a target that has lost its leader', function () {
    this.timeout(PATIENCE_MS * 2)
    let near, far, third
    before(async () => {
      near = await startRabbit({ impersonate: true })
      // The third keeps the cluster's own majority.
      ;[far, third] = await Promise.all([1, 2].map(() => startRabbit({ impersonate: true, join: near })))
    })

    together(
      {
        'holds up no other and no reply, reports it, and sends its messages when it is back': async (site) => {
          const connection = await connect(far.url)
          const single = {
            'x-queue-type': 'quorum',
            'x-quorum-initial-group-size': 1,
            'x-queue-leader-locator': 'client-local',
          }
          await (await connection.createChannel()).assertQueue('far', { arguments: single })
          await connection.close()
          const [alice, inbox] = [await site.caller(), await listen(site)]
          await site.serve({ handlers, queueType: 'classic' })
          await far.ctl('stop_app')

          await announce(alice, ...Array(600).fill('far'), inbox.queue)
          for (let sent = 1; sent <= 5; sent++) {
            await eventually(() => new Set(inbox.received.map(({ properties }) => properties.messageId)).size === sent)
            expect((await announce(alice, 'far', inbox.queue)).status).to.equal(200)
          }
          expect(reported(site, 'far')).to.equal(true)
          expect(await unsent(site)).to.be.at.least(605)

          await far.ctl('start_app')
          await eventually(async () => (await unsent(site)) === 0)
          expect((await inbox.channel.checkQueue('far')).messageCount).to.be.at.least(605)
          expect(await parked(site)).to.eql([])
        },
      },
      () => ({ amqpUrl: near.url, databaseUrl: servers().databaseUrl }),
    )
    after(async () => {
      for (const node of [far, third, near]) await node?.close()
    })
  })
})
