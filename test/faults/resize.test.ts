import { expect } from 'chai'
import { handler } from '../../src/index.js'
import { Prefetch } from '../../src/worker/prefetch.js'
import { eventually, numbered, repeats, together } from './together.js'

const keepsOrder = (type) => async (site) => {
  await site.declare(type)
  const ids = numbered(8000)
  await site.fill(await site.caller(), 'ordered', ids)
  const seen: string[] = []
  const runMany = (requests) => requests.map(({ input }) => (seen.push(input.note), {}))
  await site.serve({ handlers: { ordered: handler({ orderingKey: () => 'one', runMany }) } })
  await eventually(() => seen.length >= ids.length)
  expect(seen).to.deep.equal(ids)
  expect(await repeats(site)).to.equal(0)
}

describe('a prefetch window that changes its size all the time', () => {
  // A real one changes a few times at most, too seldom to meet a delivery that is under way.
  const real = Object.getOwnPropertyDescriptors(Prefetch.prototype)
  before(() =>
    Object.assign(Prefetch.prototype, {
      review: () => false,
      finished(this: any) {
        this.count = (this.count ?? 0) + 1
        if (this.count % 97 === 0) this.size = 200 + (this.count % 50)
        return this.count % 97 === 0
      },
    }),
  )
  after(() => Object.defineProperties(Prefetch.prototype, real))

  together({
    'keeps the order and repeats no delivery on a quorum queue': keepsOrder('quorum'),
    'does so on a classic queue': keepsOrder('classic'),
  })
})
