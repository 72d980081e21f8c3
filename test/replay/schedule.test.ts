import { expect } from 'chai'
import * as fc from 'fast-check'
import { Schedule } from '../../src/replay/schedule.js'

/** Runs `[key, outcome, ticks]` lines, and returns their outcomes as reported and which ran beside which. */
async function play(specs, options = {}) {
  const running = new Set()
  const started = []
  const overlaps = []
  const reported = []
  const run = async (line) => {
    started.push(line.number)
    for (const other of running) overlaps.push([other, line])
    running.add(line)
    const [, outcome = 'new', ticks = 1] = specs[line.number]
    for (let tick = 0; tick < ticks; tick++) await Promise.resolve()
    running.delete(line)
    return outcome === 'fatal' ? { outcome: 'unknown', fatal: true } : { outcome }
  }
  const report = (line, result) => reported.push({ number: line.number, ...result })
  const lines = specs.map(([key], number) => ({ file: 'f', number, key, content: Buffer.alloc(1) }))
  await new Schedule({ run, report, signal: new AbortController().signal, ...options }).run(lines)
  return { started, overlaps, reported, outcomes: reported.map(({ outcome }) => outcome).join(' ') }
}

describe("a replay's schedule", () => {
  it('keeps the order of each key and of lines without one, and reports in input order', async () => {
    const spec = fc.tuple(fc.constantFrom('a', 'b', 'c', 'd', undefined), fc.constant('new'), fc.nat(30))
    const property = fc.asyncProperty(fc.array(spec, { maxLength: 60, size: 'max' }), async (specs) => {
      const { started, overlaps, reported } = await play(specs)
      const conflict = (a, b) => a === b || a === undefined || b === undefined
      expect(reported.map(({ number }) => number)).to.eql([...specs.keys()])
      expect(overlaps.filter(([a, b]) => conflict(a.key, b.key))).to.eql([])
      const overtakers = started.filter((number, at) =>
        started.slice(at).some((later) => later < number && conflict(specs[number][0], specs[later][0])),
      )
      expect(overtakers).to.eql([])
    })
    await fc.assert(property, { seed: 4, numRuns: 200 })
  })

  it('runs different keys side by side, and lines without one only under a concurrency', async () => {
    const keyless = [[undefined, 'new', 20], [undefined], [undefined]]
    expect((await play([['a'], ['b']])).overlaps).to.have.length(1)
    expect((await play(keyless)).overlaps).to.have.length(0)
    expect((await play(keyless, { concurrency: 2 })).overlaps).to.have.length(2)
    expect((await play([['a'], ['b']], { concurrency: 1 })).overlaps).to.have.length(0)
  })

  it('holds back the later lines of a key that failed, and names the culprit', async () => {
    const { outcomes, reported } = await play([['a'], ['a', 'refused'], ['b'], ['a'], ['a'], ['b']])
    expect(outcomes).to.equal('new refused new held held new')
    expect(reported[4].reason).to.include('f:1')
  })

  it('passes a refused line without a key, but none whose outcome is open', async () => {
    expect((await play([[undefined, 'refused'], [undefined], ['a']])).outcomes).to.equal('refused new new')
    expect((await play([[undefined, 'unknown'], [undefined], ['a']])).outcomes).to.equal('unknown held held')
    expect((await play([['a', 'unknown'], ['b'], [undefined], ['b']])).outcomes).to.equal('unknown new held held')
    expect((await play([[undefined, 'unknown'], [undefined]], { concurrency: 1 })).outcomes).to.equal('unknown new')
  })

  it('stops sending when nothing can get through', async () => {
    const { started, reported } = await play(Array.from({ length: 30_000 }, (_, index) => [`k${index}`, 'fatal', 500]))
    expect(started.length).to.be.below(100)
    expect(reported).to.have.length(30_000)
  })

  it('starts no more than the rate allows', async () => {
    const before = performance.now()
    await play(
      Array.from({ length: 41 }, (_, index) => [`k${index}`]),
      { rate: 200 },
    )
    expect(performance.now() - before).to.be.at.least(195)
  })
})
