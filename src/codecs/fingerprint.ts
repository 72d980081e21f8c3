import { hash } from 'node:crypto'
import type { Codec } from './codec.js'
import { isFields } from './fields.js'

/** JSON with sorted keys and no spaces. */
function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join(',')}]`
  if (!isFields(value)) return JSON.stringify(value)
  let members = ''
  for (const key of Object.keys(value).sort()) {
    members += `${members && ','}${JSON.stringify(key)}:${canonical(value[key])}`
  }
  return `{${members}}`
}

/**
 * 132 bits that stand for a decoded input. They are stored with every reply, so a change to any body's result would
 * answer resends of earlier requests with `id-reused`.
 */
export const fingerprint = (format: Codec['format'] | 'xml with namespaces', value: unknown): string =>
  hash('sha256', `${format}:${canonical(value)}`, 'base64url').slice(0, 22)
