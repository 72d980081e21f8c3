import { AsyncLocalStorage } from 'node:async_hooks'
import type { DataSource, EntityManager } from 'typeorm'

/** The handler call, or the nested transaction in it, that the running code belongs to. */
interface Frame {
  readonly scope: { readonly db: EntityManager; readonly open: boolean; misuse(message: string): Error }
  /** How many calls of `db.transaction()` it is inside. */
  readonly depth: number
  /** The last nested transaction that began directly inside it. */
  lastNested?: Promise<unknown>
}

// An app may load a second copy of this package, and both must see the same frame.
const shared = globalThis as Record<symbol, AsyncLocalStorage<Frame | undefined> | undefined>
const frames = (shared[Symbol.for('reprise.frames')] ??= new AsyncLocalStorage())

/** Runs `work` as part of a handler call. */
export const inHandlerCall = <T>(scope: Frame['scope'], work: () => T): T => frames.run({ scope, depth: 0 }, work)

/** How many calls of `db.transaction()` the running code is inside, unless a callback has lost track of its handler. */
export const currentDepth = (): number | undefined => frames.getStore()?.depth

/** Runs a nested transaction after its siblings. Side by side, the rollback of one would undo the other's writes. */
export function afterSiblings<T>(scope: Frame['scope'], work: () => Promise<T>): Promise<T> {
  const frame = frames.getStore() ?? { scope, depth: 0 }
  const run = (): Promise<T> => frames.run({ scope, depth: frame.depth + 1 }, work)
  return (frame.lastNested = frame.lastNested ? frame.lastNested.then(run, run) : run())
}

/**
 * The `db` of the handler that is running, for services that it calls without passing it on.
 * @param otherwise What to use outside any handler, such as `dataSource.manager`. Without it, that is an error.
 */
export function currentDb(otherwise?: EntityManager): EntityManager {
  const db = frames.getStore()?.scope.db ?? otherwise
  if (db) return db
  throw new Error('currentDb() was called outside a handler. Give it an EntityManager to use there.')
}

/** Runs `work` as if no handler were running. It may use the DataSource, whose pool must have a connection to spare. */
export const outsideTransaction = <T>(work: () => T): T => frames.run(undefined, work)

const guards = new WeakMap<DataSource, { users: number; remove(): void }>()

/**
 * Makes the use of a DataSource inside a handler an error, until the returned function is called. Its writes would
 * commit on every run, and it could wait for ever for a connection that its own handler holds.
 */
export function guardDataSource(dataSource: DataSource): () => void {
  const guard = guards.get(dataSource) ?? install(dataSource)
  guards.set(dataSource, guard)
  guard.users++
  return () => {
    if (--guard.users > 0) return
    guards.delete(dataSource)
    guard.remove()
  }
}

function install(dataSource: DataSource): { users: number; remove(): void } {
  const own = Object.getOwnPropertyDescriptor(dataSource, 'createQueryRunner')
  const create = dataSource.createQueryRunner.bind(dataSource)
  dataSource.createQueryRunner = (mode) => {
    const scope = frames.getStore()?.scope
    if (!scope?.open) return create(mode)
    throw scope.misuse(
      "A handler used the DataSource, which is outside the request's transaction. Use its db, or currentDb().",
    )
  }
  const remove = (): void => {
    if (own) Object.defineProperty(dataSource, 'createQueryRunner', own)
    else Reflect.deleteProperty(dataSource, 'createQueryRunner')
  }
  return { users: 0, remove }
}
