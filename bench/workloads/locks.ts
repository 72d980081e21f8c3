import { strictEqual } from 'node:assert'
import { randomUUID } from 'node:crypto'
import { lockInput } from '../programs/lock-input.js'
import { type Request, response, seeded, times, type Workload, xmlRequest } from './workload.js'

const granted = (n: number): Record<string, string> => ({
  id: String(lockInput(n).id),
  'doc-type': 'invoice',
  lock: 'true',
  status: 'ok',
})

/** The request that takes the n-th lock, which must be free. */
export const takeLock = (n: number): Request =>
  xmlRequest('general-lock', lockInput(n), response('general-lock', granted(n)))

const takeLockInJson = (n: number): Request => ({
  id: randomUUID(),
  type: 'general-lock',
  body: JSON.stringify(lockInput(n)),
  expected: JSON.stringify(granted(n)),
})

const taking =
  (make: (n: number) => Request): Workload =>
  async (count, drain, entrant) => {
    await entrant.empty()
    await drain(times(count, make))
    if (entrant.contender.program === 'echo') return
    const [held] = await entrant.sql(`SELECT count(*) FROM ${entrant.tables[1]}`)
    strictEqual(Number(held!.count), count, 'Every lock that was granted must be stored')
  }

/** Each request takes a lock of its own. */
export const freeLocks = taking(takeLock)
export const freeLocksInJson = taking(takeLockInJson)

const ANOTHER = 'status="fail" descr="Zaznam zamcen jinym uzivatelem"'
const ANSWERS = {
  true: new RegExp(`^lock="true" (status="ok"( descr="Zaznam byl aktualizovan")?|${ANOTHER})$`),
  false: new RegExp(`^lock="false" (status="ok"( descr="Zaznam neexistuje")?|${ANOTHER})$`),
  test: /^(lock="False"|userid="[^"]+" untildate="[\d-]{10}" untiltime="[\d:]{8}" lock="True") status="ok"$/,
}

/** Four holders lock, test and unlock 100 keys. Workers race, so the check is that grants and releases add up. */
export const hotKeys: Workload = async (count, drain, entrant) => {
  await entrant.empty()
  const random = seeded()
  const balance = times(100, () => 0)
  await drain(
    times(count, () => {
      const [id, lock] = [random(100), (['true', 'test', 'false'] as const)[random(3)]!]
      const input = { id, 'doc-type': 'invoice', lock, timeout: 3600, holder: `h${random(4)}` }
      return xmlRequest('general-lock', input, (body) => {
        const answer = body
          .replace(`<response><general-lock id="${id}" doc-type="invoice" `, '')
          .replace('/></response>', '')
        if (lock !== 'test' && answer.endsWith('status="ok"')) balance[id]! += lock === 'true' ? 1 : -1
        return ANSWERS[lock].test(answer)
      })
    }),
  )
  const rows = await entrant.sql(`SELECT id FROM ${entrant.tables[1]} WHERE holder IS NOT NULL`)
  const held = new Set(rows.map(({ id }) => Number(id)))
  for (const [id, left] of balance.entries()) strictEqual(left, Number(held.has(id)), `Holders of lock ${id}`)
}

const answered = new WeakMap<object, Request[]>()

/** Every request was answered before, and comes again once. */
export const resends: Workload = async (count, drain, entrant) => {
  const earlier = answered.get(entrant) ?? []
  const missing = times(Math.max(0, count - earlier.length), (n) => takeLock(earlier.length + n))
  if (missing.length > 0) await drain(missing, { timed: false })
  const all = earlier.concat(missing)
  answered.set(entrant, all)
  await drain(all.slice(0, count).map((request) => ({ ...request, replayed: true })))
}
