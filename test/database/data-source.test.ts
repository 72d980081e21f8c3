import { expect } from 'chai'
import { handler } from '../../src/index.js'
import { useApps } from '../handlers/support.js'

describe("a worker's DataSource", () => {
  const { open } = useApps()

  it('streams outside handlers, on a connection that a handler has used', async () => {
    const app = await open({ ping: handler({ run: (_, { sql }) => sql('SELECT 1') }) }, { database: { poolSize: 1 } })
    for (let round = 0; round < 2; round++) {
      await app.call('ping', {})
      const runner = app.dataSource.createQueryRunner()
      const rows = await (await runner.stream('SELECT generate_series(1, 250) AS n')).toArray()
      await runner.release()
      expect(rows).to.have.length(250)
    }
  })
})
