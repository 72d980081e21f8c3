import { EntitySchema } from 'typeorm'
import { table } from './table.js'

/** A row of `reprise_data.logins`. */
export interface LoginRow {
  login: string
  userId: string
  /** A worker has seen it, so its number is fixed. */
  inUse: boolean
}

/** Each broker login's user number, for reading. Change them with `reprise user add`. */
export const LoginEntity = new EntitySchema<LoginRow>({
  ...table('RepriseLogin', 'logins'),
  columns: {
    login: { type: 'text', primary: true },
    userId: { name: 'user_id', type: 'bigint' },
    inUse: { name: 'in_use', type: 'boolean', default: false },
  },
})

/** A row of `reprise_data.rights`. */
export interface RightRow {
  userId: string
  name: string
}

/** The rights that users have. */
export const RightEntity = new EntitySchema<RightRow>({
  ...table('RepriseRight', 'rights'),
  columns: {
    userId: { name: 'user_id', type: 'bigint', primary: true },
    name: { type: 'text', primary: true },
  },
})
