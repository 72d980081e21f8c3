import { expect } from 'chai'
import { ReadyQueue } from '../../src/engine/ready-queue.js'

describe('a ready queue', () => {
  it('puts returned entries first, in the order of their arrival', () => {
    const queue = new ReadyQueue(undefined)
    const request = { bytes: 1 }
    for (const arrivedAt of [4, 3, 1, 2]) {
      queue.push({ arrivedAt, request, state: 'queued', history: { groupLimit: Infinity } } as any, arrivedAt < 4)
    }
    expect(queue.hasWork).to.equal(true)
    expect(queue.take(1, () => true).map(({ arrivedAt }) => arrivedAt)).to.eql([1, 2, 3, 4])
  })
})
