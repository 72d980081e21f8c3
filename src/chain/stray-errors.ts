const ours = new WeakSet<object>()
let listening = false

/**
 * Marks the error of a query that outlived its request. Probably nobody awaits it, and Node ends the process over
 * an unhandled rejection: one forgotten `await` would take every other request down. Any other rejection is left
 * to the app's own listeners, or is fatal as before.
 */
export function disowned(error: Error): Error {
  ours.add(error)
  if (listening) return error
  listening = true
  process.on('unhandledRejection', (reason) => {
    const cause = (reason as { driverError?: object } | undefined)?.driverError ?? (reason as object)
    if (!ours.has(cause) && process.listenerCount('unhandledRejection') === 1) throw reason
  })
  return error
}
