import { type PurgeTask, sweep } from '../../src/index.js'
import { asJson, readJson } from '../common/sql.js'
import { changeSlots } from './slots.js'

const expiredStatement = `
  WITH gone AS (
    DELETE FROM reprise_data.tickets WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM reprise_data.tickets WHERE expires_at < statement_timestamp() - interval '24 hours'
      ORDER BY expires_at LIMIT $1 FOR UPDATE SKIP LOCKED
    )) RETURNING user_id, scope
  ),
  shrunk AS (${changeSlots('SELECT *, false, 0, -1 FROM gone')})
  SELECT ${asJson('count(*)')} FROM gone`

const purgeEmptySlots = sweep({ table: 'reprise_data.ticket_slots', where: 'size = 0' })

/** Deletes unspent tickets a day after they expired, and then slots that are empty. */
export const purgeTickets: PurgeTask = async (sql, limit) => {
  const count = readJson<number>(await sql(expiredStatement, [limit]))
  return count < limit ? count + (await purgeEmptySlots(sql, limit - count)) : count
}
