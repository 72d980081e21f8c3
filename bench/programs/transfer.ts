import { type EntityManager, EntitySchema } from 'typeorm'

export const Account = new EntitySchema<{ id: number; cents: number }>({
  name: 'accounts',
  columns: { id: { type: 'int', primary: true }, cents: { type: 'int' } },
})

/** A user's TypeORM handler, the same for the textbook worker and for Reprise. It takes its rows in id order. */
export async function transfer(
  db: EntityManager,
  { from, to, cents }: { from: number; to: number; cents: number },
): Promise<{ moved: string }> {
  for (const id of from < to ? [from, to] : [to, from]) {
    const { affected } = await db.increment(Account, { id }, 'cents', id === to ? cents : -cents)
    if (!affected) throw new Error(`No account ${id}`)
  }
  return { moved: String(cents) }
}
