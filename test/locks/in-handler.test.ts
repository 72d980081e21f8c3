import { expect } from 'chai'
import { lockHandlers, releaseLock, requireLock, takeLock } from '../../handlers/locks/index.js'
import { handler, Refusal } from '../../src/index.js'
import { useSite } from '../support/site.js'
import { formats, numberedCallers } from './wire.js'

describe('general locks inside a handler', () => {
  const site = useSite()
  const helpers = { takeLock, releaseLock, requireLock }
  const script = handler({
    async run({ calls, refuse, ...target }, context) {
      const results = []
      for (const name of calls) results.push(await helpers[name](context, { id: 7, docType: 'invoice', ...target }))
      if (refuse) throw new Refusal('no', 'No')
      return { results }
    },
  })
  const run = (caller, calls, input = {}) => formats.JSON(caller, 'script', { calls, ...input })
  const general = (caller, input = {}) => caller.json('general-lock', { id: 7, 'doc-type': 'invoice', ...input })
  let alice, bob

  beforeEach(async () => {
    await site.sql('DELETE FROM reprise_data.locks')
    ;({ alice, bob } = await numberedCallers(site, 'alice', 'bob'))
    await site.serve({ handlers: { ...lockHandlers(), script } })
  })

  it('takes and releases the same locks as general-lock', async () => {
    const [{ fence, expiresAt }] = (await run(alice, ['takeLock'], { timeout: 600 })).json.results
    expect(Date.parse(expiresAt) - Date.now()).to.be.within(580_000, 600_001)
    expect((await general(alice, { lock: true })).headers.fence).to.equal(fence)
    expect(await run(bob, ['takeLock'])).to.include({ status: 409, code: 'lock-held' })
    expect(await run(bob, ['releaseLock'])).to.include({ status: 409, code: 'lock-held' })
    expect((await run(alice, ['releaseLock', 'releaseLock'])).json.results).to.eql([true, false])
    expect((await general(bob)).json.lock).to.equal('False')
  })

  it('sees its own earlier calls', async () => {
    const calls = ['takeLock', 'takeLock', 'requireLock', 'releaseLock', 'takeLock']
    const [taken, renewed, required, released, retaken] = (await run(alice, calls, { timeout: 60 })).json.results
    expect([renewed.fence, required.fence, released]).to.eql([taken.fence, taken.fence, true])
    expect(Number(retaken.fence)).to.be.above(Number(taken.fence))
  })

  it('undoes them with the request', async () => {
    await run(alice, ['takeLock'], { refuse: true })
    expect((await general(bob, { lock: true })).json.status).to.equal('ok')
    await run(bob, ['releaseLock'], { refuse: true })
    expect((await general(alice)).json.userid).to.equal('2')
  })

  it('requires the user, the holder and, if given, the fence', async () => {
    const notHeld = { status: 409, code: 'lock-not-held' }
    expect(await run(alice, ['requireLock'])).to.include(notHeld)
    const { fence } = (await general(alice, { lock: true, holder: 'a' })).headers
    expect((await run(alice, ['requireLock'], { holder: 'a', fence })).status).to.equal(200)
    expect(await run(bob, ['requireLock'], { holder: 'a' })).to.include(notHeld)
    expect(await run(alice, ['requireLock'])).to.include(notHeld)
    await run(alice, ['releaseLock', 'takeLock'], { holder: 'a' })
    expect(await run(alice, ['requireLock'], { holder: 'a', fence })).to.include(notHeld)
  })

  it('releases only the lock that has the given fence', async () => {
    const [{ fence }] = (await run(alice, ['takeLock'])).json.results
    expect((await run(alice, ['releaseLock'], { fence: `${fence}0` })).json.results).to.eql([false])
    expect((await run(alice, ['requireLock', 'releaseLock'], { fence })).json.results[1]).to.equal(true)
  })

  it('refuses a malformed id or timeout', async () => {
    for (const input of [{ id: 'x' }, { timeout: -1 }]) {
      expect(await run(alice, ['takeLock'], input)).to.include({ status: 400, code: 'bad-lock' })
    }
  })
})
