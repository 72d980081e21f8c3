import { execFileSync } from 'node:child_process'

export const isRoot = (): boolean => process.getuid?.() === 0

/** The account that runs PostgreSQL, which refuses to run as root. For any other user, their own. */
export function postgresAccount(): { uid: number; gid: number } | undefined {
  if (!isRoot()) return undefined
  const id = (flag: string): number => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }))
  return { uid: id('-u'), gid: id('-g') }
}
