import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'

const path = (relative) => fileURLToPath(new URL(`../../${relative}`, import.meta.url))

/** `npm test` builds first and runs the built command, which starts faster. */
export const program =
  process.env.REPRISE_TEST_CLI === 'dist'
    ? [path('dist/src/cli/main.js')]
    : ['--import', import.meta.resolve('tsx'), path('src/cli/main.ts')]

/** Starts `reprise`. `output()` has both of its streams, and `exited` its code, or else its signal. */
export function startCli(args, { env = {}, cwd = path(''), input = '' }: any = {}) {
  const child = spawn(process.execPath, [...program, ...args], { env: { ...process.env, ...env }, cwd })
  const text = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (chunk) => (text[name] += chunk))
  child.stdin.on('error', () => {}).end(input)
  const exited = once(child, 'close').then(([code, signal]) => code ?? signal)
  return {
    process: child,
    text,
    exited,
    output: () => text.stdout + text.stderr,
    stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal)
      return exited
    },
  }
}

/** Runs `reprise` to its end. */
export async function runCli(args, options?) {
  const { exited, text } = startCli(args, options)
  return { code: await exited, ...text }
}
