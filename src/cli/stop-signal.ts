import { constants } from 'node:os'

/** One Ctrl-C can arrive twice, from the terminal and from npm. Only a later signal is a second request. */
const ECHO_MS = 1000
const WATCH_MS = 200

const parent = process.ppid

/** Whether npx or an npm script runs this command, and not in the background. */
function isRunByNpm(): boolean {
  const script = process.env.npm_lifecycle_script ?? ''
  return /\breprise\b/.test(script) && !/(?<![&>])&(?!&)/.test(script)
}

/** Aborts when the command is asked to stop: by SIGINT, SIGTERM or one of `others`. A second request exits at once. */
export function stopSignal(...others: NodeJS.Signals[]): AbortSignal {
  const controller = new AbortController()
  let first: { name: NodeJS.Signals; at: number } | undefined
  const onSignal = (name: NodeJS.Signals): void => {
    first ??= { name, at: performance.now() }
    if (name !== first.name || performance.now() - first.at > ECHO_MS) process.exit(128 + constants.signals[name])
    controller.abort(new Error(name))
  }
  for (const name of ['SIGINT', 'SIGTERM', ...others]) process.on(name, onSignal)
  // npm passes SIGTERM only to the shell between it and us. A worker that outlived that shell would serve on unseen.
  if (isRunByNpm()) {
    setInterval(() => process.ppid === parent || controller.abort(new Error('SIGTERM')), WATCH_MS).unref()
  }
  return controller.signal
}
