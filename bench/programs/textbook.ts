// amqplib and TypeORM as their manuals teach them: entities, and a transaction per request.
import { DataSource, type EntityManager, EntitySchema } from 'typeorm'
import { changed, tested } from './baseline-locks.js'
import { type Answer, type Fields, render, type Request, serveBaseline } from './baseline.js'
import { Account, transfer } from './transfer.js'

const Reply = new EntitySchema<{ id: string; login: string; body: string }>({
  name: 'replies',
  columns: { id: { type: 'text', primary: true }, login: { type: 'text', primary: true }, body: { type: 'text' } },
})

const Lock = new EntitySchema<{ id: string; docType: string; login: string; holder: string; expires: Date }>({
  name: 'locks',
  columns: {
    id: { type: 'bigint', primary: true },
    docType: { type: 'text', primary: true, name: 'doc_type' },
    login: { type: 'text' },
    holder: { type: 'text' },
    expires: { type: 'timestamptz' },
  },
})

async function generalLock(db: EntityManager, { input, login }: Request): Promise<Fields> {
  const key = { id: input.id!, docType: input['doc-type']! }
  const { holder = '' } = input
  const row = await db.findOne(Lock, { where: key, lock: { mode: 'pessimistic_write' } })
  const held = row && row.expires > new Date() ? row : undefined
  if (input.lock !== 'true' && input.lock !== 'false') return tested(input, held)
  if (held && (held.login !== login || held.holder !== holder)) return changed(input, 'denied')
  if (input.lock === 'false') {
    if (held) await db.delete(Lock, key)
    return changed(input, held ? 'done' : 'absent')
  }
  const owner = { login, holder, expires: new Date(Date.now() + Number(input.timeout) * 1000) }
  await (row ? db.update(Lock, key, owner) : db.insert(Lock, { ...key, ...owner }))
  return changed(input, held ? 'renewed' : 'done')
}

async function answer(db: EntityManager, request: Request): Promise<Answer> {
  const { id, login, operation, input } = request
  const stored = await db.findOneBy(Reply, { id, login })
  if (stored) return [stored.body, true]
  const fields = await (operation === 'general-lock'
    ? generalLock(db, request)
    : transfer(db, { from: Number(input.from), to: Number(input.to), cents: Number(input.cents) }))
  const body = render(operation, fields)
  await db.insert(Reply, { id, login, body })
  return [body, false]
}

serveBaseline(async (poolSize) => {
  const source = await new DataSource({
    type: 'postgres',
    url: process.env.DATABASE_URL,
    entities: [Reply, Lock, Account],
    poolSize,
    extra: { idleTimeoutMillis: 0 },
  }).initialize()
  await Promise.all(Array.from({ length: poolSize }, () => source.query('SELECT 1')))
  return { answer: (request) => source.transaction((db) => answer(db, request)), close: () => source.destroy() }
})
