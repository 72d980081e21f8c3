import { retryId } from './ids.js'
import type { Line } from './line.js'
import { isEarlier, type Result } from './result.js'

/** Takes one line to its result, by the broker or on the database. */
export type Runner = (line: Line) => Promise<Result>

/**
 * Gives a line that an earlier run left refused one further attempt. That attempt's id follows from the line's, so a
 * rerun only replays it.
 */
export const retryingRefused =
  (run: Runner): Runner =>
  async (line) => {
    const result = await run(line)
    return result.outcome === 'refused' && isEarlier(result.reply!) ? run({ ...line, id: retryId(line.id) }) : result
  }
