import { type Command, Option } from 'commander'
import { addUser, grant, listUsers, revoke } from '../admin/users.js'
import { whole } from '../core/settings.js'
import { flag } from './flag.js'
import { databaseCommand } from './setting-flags.js'
import { printable, printTable } from './table.js'
import { asOption, type Naming, userNamed } from './user-name.js'
import { withDatabase } from './with-database.js'

export function define(command: Command): void {
  const onRight = (name: string, description: string): Command =>
    databaseCommand(command, name, description)
      .argument('<user>', 'a number or a login, also one not seen yet')
      .argument('<right>', 'such as r_admin, r_unlock or r_delegate')
      .addOption(asOption())

  databaseCommand(command, 'add', 'give a broker login its number, before its first request')
    .argument('<login>')
    .option('--id <number>', 'the number, below 2000000000', flag(whole(0)))
    .addOption(new Option('--same-as <login>', 'make both logins one user, to rotate credentials').conflicts('id'))
    .action((login: string, options: { id?: number; sameAs?: string }) =>
      withDatabase(async (pool) => printTable([await addUser(pool, login, options)])),
    )

  databaseCommand(command, 'list', 'list users with their logins and rights')
    .option('--json', 'print JSON')
    .action(({ json }: { json?: boolean }) =>
      withDatabase(async ({ sql }) => printTable(await listUsers(sql), { json, empty: 'No users yet.' })),
    )

  onRight('grant', 'give a user a right').action((name: string, right: string, naming: Naming) =>
    withDatabase(async (pool) => {
      const user = await grant(pool, await userNamed(pool.sql, name, naming), right)
      printTable(await listUsers(pool.sql, user))
    }),
  )

  onRight('revoke', 'take a right from a user').action((name: string, right: string, naming: Naming) =>
    withDatabase(async (pool) => {
      const had = await revoke(pool, await userNamed(pool.sql, name, naming), right)
      console.log(printable(had ? `Revoked ${right} from ${name}.` : `Nothing changed: ${name} did not have ${right}.`))
    }),
  )
}
