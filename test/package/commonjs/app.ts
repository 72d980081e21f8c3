import { badRequest, currentDb, handler, Refusal } from 'reprise-mq'
import { requireTicket, ticketHandlers } from 'reprise-mq/tickets'
import { Column, DataSource, Entity, EventSubscriber, PrimaryGeneratedColumn } from 'typeorm'
import type { EntitySubscriberInterface } from 'typeorm'
import { z } from 'zod'

@Entity('notes')
class Note {
  @PrimaryGeneratedColumn()
  id!: number

  @Column('text')
  text!: string
}

let commits = 0

@EventSubscriber()
class Counter implements EntitySubscriberInterface {
  afterTransactionCommit(): void {
    commits++
  }
}

export const dataSource = new DataSource({
  type: 'postgres',
  url: process.env.DATABASE_URL,
  entities: [Note],
  subscribers: [Counter],
  synchronize: true,
  poolSize: 2,
})

const note = handler({
  // Zod 3 does not state its types, so it gets XML as text.
  input: z.object({ text: z.string(), times: z.number().or(z.string().regex(/^\d+$/).transform(Number)) }),
  async run({ text, times }, { db }) {
    for (let n = 0; n < times; n++) await currentDb().save(Note, { text })
    await db.transaction((inner) => inner.save(Note, { text }).then(() => inner.query('SELECT 1/0'))).catch(() => {})
    if (text === 'refuse') throw new Refusal('no', 'No')
    if (text === 'reject') throw badRequest('Not so')
    if (text === 'stray') await dataSource.getRepository(Note).save({ text })
    return { commits }
  },
})

const guarded = handler({ steps: [requireTicket()], run: () => 'in' })

export const handlers = { ...ticketHandlers(), note, guarded }
