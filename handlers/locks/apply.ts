import type { TransactionSql } from '../../src/index.js'
import { keyText } from './key.js'
import { after, decide, grant, type Lock, type LockCommand, type Outcome } from './rules.js'
import { claim, recordForced, save } from './store.js'

/**
 * Rows that a claim inserts carry the time and fence of its start. They stand if it took no longer than this: the
 * timeout is short by no more, and no higher fence can have come and gone, for a row outlives its lock by a minute.
 */
const promptMs = 50

/** One lock's way through a group. */
interface Track {
  /** The first command for it. */
  readonly key: LockCommand
  /** How many commands try to take it, and how many fences they have used. */
  wanted: number
  used: number
  /** What its row holds, and what the commands so far have made of it. */
  row?: Lock
  lock?: Lock
  /** What the claim inserted for the first command, if that may stand. */
  inserted?: Lock
}

/** Runs commands as if one by one, in order, with one round trip. Their rows stay locked until the transaction ends. */
export async function applyCommands(sql: TransactionSql, commands: readonly LockCommand[]): Promise<Outcome[]> {
  const byKey = new Map<string, Track>()
  // A fence is only ever compared with those of its own lock, so different locks share the group's fences.
  let fenceCount = 0
  const trackOf = commands.map((command) => {
    const key = keyText(command)
    let track = byKey.get(key)
    if (!track) byKey.set(key, (track = { key: command, wanted: 0, used: 0 }))
    if (command.action === 'lock') fenceCount = Math.max(fenceCount, ++track.wanted)
    return track
  })
  const tracks = [...byKey.values()]

  const firsts = tracks.map(({ key }) => key)
  const { existing, start, now, fences } = await claim(sql, firsts, fenceCount)
  for (const [key, track] of byKey) {
    if (existing.has(key)) track.row = track.lock = existing.get(key)
    else if (track.key.action === 'lock') {
      track.row = grant(track.key, start.fence, start.time)
      const isOver = (track.row.expiresAt ?? Infinity) <= now
      if (now - start.time <= promptMs && !isOver && !track.key.recordedAt) track.inserted = track.row
    }
  }

  const forced: { command: LockCommand; lock: Lock }[] = []
  const outcomes = commands.map((command, index) => {
    const track = trackOf[index]!
    const time = command.recordedAt ? Date.parse(command.recordedAt) : now
    const take = (): Lock => (track.used++ === 0 && track.inserted) || grant(command, fences[track.used - 1]!, time)
    const outcome = decide(command, track.lock, time, take)
    track.lock = after(outcome, track.lock)
    if (command.action === 'force' && outcome.lock) forced.push({ command, lock: outcome.lock })
    return outcome
  })

  // A lock that was taken and freed again is written too: its row must stay for a minute from now.
  const changed = tracks.filter(({ row, lock, used }) => lock !== row || (used > 0 && !lock))
  if (changed.length > 0) save(sql, changed, now)
  if (forced.length > 0) recordForced(sql, forced)
  return outcomes
}
