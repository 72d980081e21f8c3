import { EntitySchema } from 'typeorm'
import { table } from './table.js'

/** A row of `reprise_data.tickets`. */
export interface TicketRow {
  ticket: string
  userId: string
  scope: string
  /** Which of the two slots it is in. */
  used: boolean
  /** Rises in the order in which tickets entered the slot. */
  position: string
  /** `null` once it is used. */
  expiresAt: Date | null
}

/** Tickets, for reading. A write past `reprise-mq/tickets` would put their slots' counters out of step. */
export const TicketEntity = new EntitySchema<TicketRow>({
  ...table('RepriseTicket', 'tickets'),
  columns: {
    ticket: { name: 'ticket', type: 'uuid', primary: true },
    userId: { name: 'user_id', type: 'bigint' },
    scope: { name: 'scope', type: 'text' },
    used: { name: 'used', type: 'boolean' },
    position: { name: 'position', type: 'bigint' },
    expiresAt: { name: 'expires_at', type: 'timestamptz', nullable: true },
  },
})
