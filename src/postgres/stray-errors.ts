// Shared with a second copy of this package: two listeners would each leave other rejections to the other.
const shared = globalThis as Record<symbol, WeakSet<object> | undefined>

/**
 * Marks an error that its request already answers for. Perhaps nobody awaits it, and Node ends the process over an
 * unhandled rejection, or a throw in a timer: one forgotten `await` would take every other request down. Any other
 * error is left to the app's own listeners, or is fatal as before.
 */
export function disowned(error: Error): Error {
  ;(shared[Symbol.for('reprise.disowned')] ??= listen()).add(error)
  return error
}

function listen(): WeakSet<object> {
  const ours = new WeakSet<object>()
  // Node tells its monitors first, and then goes on if the exception has a listener.
  process.on('uncaughtExceptionMonitor', (error) => ours.has(error) && process.once('uncaughtException', () => {}))
  const flags = [...process.execArgv, process.env.NODE_OPTIONS].join(' ')
  if (/--unhandled-rejections[= ](?:warn|none)/.test(flags)) return ours
  process.on('unhandledRejection', (reason) => {
    const cause = (reason as { driverError?: object } | undefined)?.driverError ?? (reason as object)
    if (!ours.has(cause) && process.listenerCount('unhandledRejection') === 1) throw reason
  })
  return ours
}
