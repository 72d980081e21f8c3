import { handler } from '../../src/index.js'

export const handlers = { headers: handler({ run: (_, { request }) => request.headers }) }
export const horizonMs = 3_600_000
