import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect } from 'chai'
import { check } from './checker.js'
import type { FaultName } from './faults.js'
import { History } from './history.js'
import { startVictims, type Victims } from './site.js'
import { type Plan, soak } from './soak.js'

/** The other kinds take many seconds each, and are left to `npm run soak`. */
const QUICK: FaultName[] = [
  'worker-killed',
  'rolling-restart',
  'database-cut',
  'commit-lost',
  'commit-unanswered',
  'database-crash',
  'broker-cut',
  'callers-cut',
  'queue-deleted',
]

describe('a short soak', function () {
  this.timeout(180_000)
  let servers: Victims
  let folder: string

  before(async () => {
    folder = mkdtempSync(join(tmpdir(), 'reprise-soak-'))
    servers = await startVictims()
  })

  after(async () => {
    await servers?.close()
    rmSync(folder, { recursive: true })
  })

  const run = async (plan: Pick<Plan, 'requests' | 'faults' | 'sabotage'>) =>
    History.read(
      await soak(servers, { seed: 1, kinds: QUICK, workers: 2, actors: 200, limitMs: 150_000, folder, ...plan }),
    )

  it('keeps every guarantee through faults', async () => {
    const history = await run({ requests: 10_000, faults: QUICK.length })

    expect(Object.values(check(history)).flat()).to.deep.equal([])
    expect(history.calls.size).to.be.at.least(10_000)
    expect(history.all('fault')).to.have.lengthOf.at.least(QUICK.length)
    expect(history.all('message')).to.not.be.empty
  })

  it('fails the checker when the resend check finds nothing', async () => {
    const violations = check(await run({ requests: 4000, faults: 0, sabotage: true }))

    expect(violations['each effect once'].join()).to.include('took effect 2 times')
    expect(violations['equal replies for equal ids']).to.not.be.empty
    expect(violations['money conserved']).to.not.be.empty
  })
})
