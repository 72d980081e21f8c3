import type { Context } from '../core/context.js'
import type { Step } from '../core/handler.js'
import type { Scope } from '../postgres/scope.js'

/**
 * Runs `handle` inside the steps, the first outermost. When `next` fails, the request does: a step may throw another
 * error in its place, but a result of its own would commit the half-done work of the handler.
 */
export function runSteps(
  steps: readonly Step[],
  context: Context,
  handle: () => Promise<unknown>,
  scope: Scope,
): Promise<unknown> {
  const from = async (index: number): Promise<unknown> => {
    const step = steps[index]
    if (!step) return handle()
    let inner: Promise<unknown> | undefined
    const result = await step(context, () => {
      if (inner) throw scope.misuse('A step called next() twice')
      inner = from(index + 1)
      inner.catch(() => {})
      return inner
    })
    if (!inner && result === undefined) throw new Error('A step neither called next() nor returned a result')
    const handled = await inner
    return result === undefined ? handled : result
  }
  return from(0)
}
