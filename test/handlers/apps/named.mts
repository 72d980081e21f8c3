import { handler, Refusal } from '../../../src/index.js'

export const handlers = {
  ping: handler({ run: (): string => 'pong' }),
  refuse: handler({ run: () => Promise.reject(new Refusal('no', 'No')) }),
  forget: handler({
    async run(_, { db }): Promise<void> {
      void db.query('SELECT 1/0')
      await db.query('SELECT 1').catch(() => {})
      setImmediate(() => void db.query('SELECT 1'))
    },
  }),
  crash: handler({ run: () => void Promise.reject(new Error("The app's own rejection")) }),
}

export const notAnOption = 1
