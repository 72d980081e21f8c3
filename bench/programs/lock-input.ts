/** The input that takes the n-th lock. The ids are odd, distinct, and scattered over the range of 2^33. */
export const lockInput = (n: number): { id: number; 'doc-type': string; lock: boolean; timeout: number } => ({
  id: (Math.imul(n, 2654435761) >>> 0) * 2 + 1,
  'doc-type': 'invoice',
  lock: true,
  timeout: 3600,
})

/** Checks the fields of the reply to it. */
export function checkLocked(n: number, reply: Record<string, unknown>): void {
  if (reply.id === String(lockInput(n).id) && reply.status === 'ok' && !reply.descr) return
  throw new Error(`Wrong reply to lock ${n}: ${JSON.stringify(reply)}`)
}
