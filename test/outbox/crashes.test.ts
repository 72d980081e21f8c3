import { fileURLToPath } from 'node:url'
import { expect } from 'chai'
import { redriveParked } from '../../src/admin/parked.js'
import { addUser } from '../../src/admin/users.js'
import { openPool } from '../../src/postgres/pool.js'
import { hold } from '../handlers/support.js'
import { note, useLedger } from '../support/ledger.js'
import { loginUrl } from '../support/servers.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'
import { handlers, listen, parked, unsent } from './support.js'

const app = fileURLToPath(new URL('support.ts', import.meta.url))

describe('the outbox, when a worker dies', () => {
  const site = useSite()
  const { notes } = useLedger(site)
  // While a test holds lock 1 a message cannot be claimed, and while it holds lock 2 not be marked as sent.
  before(() =>
    site.sql(`
      CREATE FUNCTION public.obstruct() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF pg_try_advisory_xact_lock_shared(CASE WHEN NEW.sent_at IS NULL THEN 1 ELSE 2 END) THEN RETURN NEW; END IF;
        RETURN NULL;
      END $$;
      CREATE TRIGGER obstruct BEFORE UPDATE OF attempts, sent_at ON reprise_data.outbox
        FOR EACH ROW EXECUTE FUNCTION public.obstruct()`),
  )
  beforeEach(() => site.sql('TRUNCATE reprise_data.outbox'))
  const obstruct = (lock) => hold(site, `SELECT pg_advisory_xact_lock(${lock})`)
  const age = (interval) => site.sql('UPDATE reprise_data.outbox SET due_at = now() - $1::interval', [interval])
  const announce = async (...message) => (await site.caller()).json('announce', { messages: [message] })

  /** Another Reprise queue, and what its worker has answered. */
  async function receiver() {
    const queue = site.newQueue()
    const { events } = await site.serve({ handlers: { note }, queues: [queue] })
    const replayed: boolean[] = []
    events.on('answered', (request) => replayed.push(request.replayed))
    return { queue, replayed }
  }

  /** A worker with this login sends a message to the receiver, and stops before it has recorded that. */
  async function sendUnrecorded(login) {
    const { queue, replayed } = await receiver()
    const release = await obstruct(2)
    const worker = await site.serve({ handlers, amqpUrl: await loginUrl(login) })
    await announce('', queue, { note: 'received' }, { type: 'note' })
    await until(() => replayed.length === 1)
    await worker.stop()
    await release()
    await age('1 second')
    return { queue, replayed }
  }

  it('sends a message whose worker was killed after the commit', async () => {
    const inbox = await listen(site)
    const release = await obstruct(1)
    const worker = await site.spawnWorker({ app })
    await announce('', inbox.queue, 'survivor')
    await worker.stop('SIGKILL')
    expect([inbox.texts(), await unsent(site)]).to.eql([[], 1])
    await release()
    await site.serve({ handlers, amqpUrl: await loginUrl('worker2') })
    await until(() => inbox.texts()[0] === '"survivor"')
  })

  it('sends it again after a kill between confirm and record, and another Reprise queue runs it once', async () => {
    const { queue, replayed } = await receiver()
    const release = await obstruct(2)
    const worker = await site.spawnWorker({ app })
    await announce('', queue, { note: 'received' }, { type: 'note' })
    await until(() => replayed.length === 1)
    await worker.stop('SIGKILL')
    await release()
    await site.serve({ handlers })
    await until(async () => replayed.length > 1 && (await unsent(site)) === 0)
    expect(replayed.slice(0, 2)).to.eql([false, true])
    expect(await notes()).to.eql(['announced', 'received'])
  })

  it('leaves the repeat to a login of the same user', async () => {
    const pool = await openPool(site.databaseUrl)
    site.defer(() => pool.close())
    await addUser(pool, 'carol', {})
    await addUser(pool, 'dave', { sameAs: 'carol' })
    const { replayed } = await sendUnrecorded('carol')
    await site.serve({ handlers, amqpUrl: await loginUrl('dave') })
    await until(async () => replayed.length > 1 && (await unsent(site)) === 0)
    expect(await notes()).to.eql(['announced', 'received'])
  })

  it('never repeats it as another user, and parks it if its own does not return', async () => {
    const { queue, replayed } = await sendUnrecorded('bob')
    await site.serve({ handlers, amqpUrl: await loginUrl('worker2') })
    await announce('', queue, { note: 'later' }, { type: 'note' })
    await until(async () => replayed.length === 2 && (await unsent(site)) === 1)
    await age('2 minutes')
    const [record] = await until(() => parked(site).then((rows) => rows.length > 0 && rows))
    expect(record.cause).to.equal('undeliverable')
    expect(record.detail).to.include('The login bob may have sent it')
    expect(await notes()).to.eql(['announced', 'received', 'announced', 'later'])

    // An operator who finds that it never arrived can have it sent.
    await redriveParked(site.sql, {})
    await until(() => replayed.length === 3)
  })
})
