import { expect } from 'chai'
import { ConnectionLimit } from '../../src/postgres/connection-limit.js'
import { until } from '../support/until.js'

describe('a lowered limit of connections', () => {
  it('rises again to the size of the pool, though the only connection stays in use', async () => {
    const limits: number[] = []
    const limit = new ConnectionLimit(3, () => limits.push(limit.limit))
    await limit.enter()
    limit.lowerTo(0)
    const second = limit.enter()
    expect([limit.limit, limit.inUse]).to.eql([1, 1])
    await Promise.all([second, until(() => limit.limit === 3)])
    expect([limits, limit.inUse]).to.eql([[2, 3], 2])
  })
})
