import { expect } from 'chai'
import { useSite } from '../support/site.js'

describe('a direct replay under a horizon', () => {
  const site = useSite()
  const time = new Date().toISOString()
  const now = Math.floor(Date.parse(time) / 1000)
  const recorded = (id, rest) => ({ time, sender: 'alice', senderId: 5, status: 200, id, timestamp: now, ...rest })
  async function replay(...lines) {
    const input = lines.map((line) => JSON.stringify({ operation: 'headers', ...line })).join('\n')
    const { code, stdout } = await site.cli(['replay', '-', '--direct', '--app', 'test/replay/headers-app.ts'], {
      input,
    })
    return {
      code,
      results: stdout
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line)),
    }
  }

  it("gives a journal's requests the headers that they had", async () => {
    const headers = { 'sent-at': now - 5, ticket: 't', tenant: { id: 1 } }
    const { results } = await replay(
      recorded('a', { ticket: 't', headers: { ...headers, resend: true } }),
      recorded('b'),
    )
    expect(results.map(({ reply }) => reply)).to.eql([headers, {}])
  })

  it('runs one that a broker had stamped, and that has no sent-at', async () => {
    const headers = { timestamp_in_ms: now * 1000 }
    const { results } = await replay(recorded('stamped', { headers }))
    expect(results[0]).to.deep.include({ outcome: 'new', reply: headers })
  })

  it('stamps other lines as the client does', async () => {
    const { results } = await replay({ id: 'plain' })
    expect(results[0].reply['sent-at']).to.be.closeTo(Date.now() / 1000, 60)
  })

  it('does not call a request refused that the database has as a success', async () => {
    await replay(recorded('both'))
    const { code, results } = await replay(recorded('both', { status: 409 }))
    expect(results[0].reason).to.include('the database has a success')
    expect(code).to.equal(1)
  })
})
