import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'chai'
import { lockHandlers } from '../../handlers/locks/index.js'
import { connect, LockLostError, LockTimeoutError } from '../../src/client/index.js'
import { TcpProxy } from '../support/proxy.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'
import { failureOf } from './scripted.js'

describe('withLock', () => {
  const site = useSite()
  let first, second, proxy
  beforeEach(async () => {
    await site.serve({ handlers: lockHandlers() })
    proxy = await TcpProxy.start(site.amqpUrl)
    first = await connect({ amqpUrl: proxy.url, queue: site.queue })
    second = await connect({ amqpUrl: site.amqpUrl, queue: site.queue })
  })
  afterEach(() => Promise.all([first.close(), second.close(), proxy.close()]))
  const isHeld = async (id) => (await second.call('general-lock', { id })).lock === 'True'
  const never = () => expect.fail('The work must not start')

  it('lets in one at a time under one login, with rising fences', async () => {
    let inside = 0
    const fences = []
    const work = async ({ fence }) => {
      expect(++inside).to.equal(1)
      fences.push(fence)
      expect(await isHeld(1)).to.equal(true)
      return inside--
    }
    await Promise.all([first, second, first, second, first].map((client) => client.withLock(1, {}, work)))
    expect(fences.filter((fence, index) => fence > (fences[index - 1] ?? -1n))).to.have.length(5)
    expect(await isHeld(1)).to.equal(false)
  })

  it('renews the lock past its lease, while another waits in vain', async () => {
    const error = await first.withLock(2n, { leaseMs: 1500 }, () =>
      failureOf(second.withLock('2', { waitMs: 2200 }, never)),
    )
    expect(error).to.be.instanceOf(LockTimeoutError)
  })

  it('asks once, stops waiting on a signal, and tells doc types apart', async () => {
    await first.withLock(3, {}, async () => {
      expect((await failureOf(second.withLock(3, { waitMs: 0 }, never))).message).to.include('another holder has it')
      const signal = AbortSignal.timeout(100)
      expect(await failureOf(second.withLock(3, { signal }, never))).to.equal(signal.reason)
      expect(await second.withLock(3, { docType: 'other', waitMs: 0 }, () => 'in')).to.equal('in')
    })
  })

  it("releases the lock after work that throws, and passes on the work's error", async () => {
    const error = new Error('mine')
    expect(await failureOf(first.withLock(4, {}, () => Promise.reject(error)))).to.equal(error)
    expect(await isHeld(4)).to.equal(false)
    expect(await failureOf(first.withLock('x', {}, never))).to.include({ name: 'RejectedError', status: 400 })
  })

  it('aborts the work when the lock is freed by force', async () => {
    const work = async ({ signal }) => {
      await Promise.all([once(signal, 'abort'), site.sql('DELETE FROM reprise_data.locks WHERE id = 5')])
    }
    expect((await failureOf(first.withLock(5, { leaseMs: 1500 }, work))).message).to.include('freed or taken')
    expect(await isHeld(5)).to.equal(false)
  })

  it('aborts work that is cut off before another can enter', async () => {
    let next!: Promise<boolean>
    const work = ({ signal }) => {
      proxy.refuse()
      next = second.withLock(6, {}, () => signal.aborted)
      return sleep(60_000, undefined, { signal })
    }
    const error = await failureOf(first.withLock(6, { leaseMs: 1000 }, work))
    expect(error).to.be.instanceOf(LockLostError)
    expect(error.message).to.match(/could not be renewed in time .*timed out/)
    expect(await next).to.equal(true)
  })

  it('does not enter on a grant that arrives after its lease', async () => {
    const lostReply = proxy.cutOn('fence', { direction: 'to-client' })
    let entered = false
    const late = first.withLock(7, { leaseMs: 800 }, () => (entered = true))
    await lostReply
    proxy.refuse()
    const answered = async () =>
      (await site.sql(`SELECT FROM reprise_data.replies WHERE body LIKE '%"7"%"fail"%'`)).length
    await second.withLock(7, {}, async () => {
      const before = await answered()
      proxy.restore()
      await until(async () => entered || (await answered()) > before)
      expect(entered).to.equal(false)
    })
    expect(await late).to.equal(true)
  })

  it('reports a lease that ran out while the work blocked the event loop', async () => {
    const block = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500)
    expect(await failureOf(first.withLock(8, { leaseMs: 500 }, block))).to.be.instanceOf(LockLostError)
  })
})
