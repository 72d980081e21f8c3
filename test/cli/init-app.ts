import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { join, resolve } from 'node:path'

/** A folder with what `reprise init` writes. It lies in the checkout, and is part of its package, to need no install. */
export async function initApp(site) {
  mkdirSync('.reprise', { recursive: true })
  const folder = resolve(mkdtempSync('.reprise/app-'))
  site.defer(() => rmSync(folder, { recursive: true }))
  site.defer(() => site.sql('DROP TABLE IF EXISTS accounts, migrations'))
  await site.cli(['init', folder])
  rmSync(join(folder, 'package.json'))
  return folder
}

/** That app's schema.ts, with a decorated class for its entity. */
export const withDecorators = (schema: string) =>
  schema.replace('{ EntitySchema,', '{ Column, Entity, PrimaryColumn,').replace(
    /export const Account[^]*?^\}\)/m,
    `@Entity('accounts')
    export class Account {
      @PrimaryColumn('text') id!: string
      @Column('integer', { default: 0 }) cents!: number
    }`,
  )
