import { Option } from 'commander'
import { MOST_USER } from '../core/users.js'
import type { Sql } from '../postgres/sql.js'
import type { UserName } from '../admin/users.js'
import { findLogin } from '../store/logins.js'
import { whole } from '../core/settings.js'
import { SetupError } from '../core/setup-error.js'

export interface Naming {
  as?: 'login' | 'number'
}

/** Digits are a number, unless a login of those digits makes that a guess. */
export async function userNamed(sql: Sql, text: string, { as }: Naming): Promise<UserName> {
  if (as === 'login' || (!as && !/^\d+$/.test(text))) return text
  const number = whole(0, MOST_USER)(text)
  const namesake = as ? undefined : await findLogin(sql, text)
  if (!namesake || namesake.user === number) return number
  throw new SetupError(`${text} is also the login of user ${namesake.user}. Add --as login or --as number.`)
}

/** The flag that settles it. */
export const asOption = (): Option =>
  new Option('--as <kind>', 'how to read a <user> of digits').choices(['login', 'number'])
