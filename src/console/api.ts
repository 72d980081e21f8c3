import { userInfo } from 'node:os'
import { z } from 'zod'
import type { Sql } from '../postgres/sql.js'
import type { ParkCause } from '../core/events.js'
import { readActivity } from '../monitoring/activity.js'
import { COUNT_LIMIT } from '../store/select.js'
import { readBacklog } from '../admin/backlog.js'
import { lookUp, NOTHING_KNOWN } from '../admin/look-up.js'
import { PARK_CAUSES } from '../core/park-causes.js'
import { discardParked, listParked, redriveParked } from '../admin/parked.js'
import { listPaused, pause, resume } from '../store/paused.js'
import { previewParked } from '../admin/preview.js'

/** The lock handlers' tools. They are passed in, because the library does not depend on its bundled handlers. */
export interface LockTools {
  listLocks(sql: Sql, filter: { id?: string; docType?: string; user?: string; limit: number }): Promise<unknown[]>
  /** Frees the lock if it still has this fence, and returns its former holder. */
  forceUnlock(sql: Sql, lock: { id: string; docType: string; fence: string; by: string }): Promise<number | undefined>
}

/** One call that the page can make. @throws ZodError or RangeError for bad input. */
export type Call = (input: unknown) => Promise<unknown>

const text = z.string().regex(/^[^\0]*$/, 'must not hold NUL')
const limit = z.int().min(1).max(1000)
const operation = text.min(1).max(255)
const ids = z.array(z.int().positive()).min(1)
const cause = z.enum(Object.keys(PARK_CAUSES) as ParkCause[])

const call =
  <Shape extends z.ZodRawShape>(shape: Shape, run: (input: z.output<z.ZodObject<Shape>>) => Promise<unknown>): Call =>
  (input) =>
    run(z.strictObject(shape).parse(input) as z.output<z.ZodObject<Shape>>)

/** All that the page can ask and do, by name. */
export function createCalls(sql: Sql, locks: LockTools, database: string): Map<string, Call> {
  const calls: Record<string, Call> = {
    about: call({}, async () => ({
      database,
      causes: PARK_CAUSES,
      countLimit: COUNT_LIMIT,
      nothingKnown: NOTHING_KNOWN,
    })),
    overview: call({ minutes: z.int().min(1).max(60) }, async ({ minutes }) => ({
      ...(await readActivity(sql, minutes * 60_000)),
      backlog: await readBacklog(sql),
      paused: await listPaused(sql),
    })),
    'look-up': call({ id: text }, ({ id }) => lookUp(sql, id)),
    pause: call({ operation }, (input) => pause(sql, input.operation)),
    resume: call({ operation }, (input) => resume(sql, input.operation)),
    locks: call({ id: text.optional(), docType: text.optional(), user: text.optional(), limit }, (filter) =>
      locks.listLocks(sql, filter),
    ),
    unlock: call({ id: text, docType: text, fence: z.string().regex(/^\d{1,18}$/) }, async (lock) => {
      const former = await locks.forceUnlock(sql, { ...lock, by: `console (${userInfo().username})` })
      return former !== undefined
    }),
    parked: call({ operation: text.optional(), cause: cause.optional(), limit }, (filter) =>
      listParked(sql, filter, filter.limit),
    ),
    preview: call({ id: z.int().positive() }, ({ id }) => previewParked(sql, id)),
    redrive: call({ ids }, (filter) => redriveParked(sql, filter)),
    discard: call({ ids }, (filter) => discardParked(sql, filter)),
  }
  return new Map(Object.entries(calls))
}
