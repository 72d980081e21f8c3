import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { until } from '../support/until.js'

export const checkout = fileURLToPath(new URL('../..', import.meta.url))
const root = mkdtempSync(join(tmpdir(), 'reprise-package-'))
process.on('exit', () => rmSync(root, { recursive: true, force: true }))

// `npm run` describes the checkout in variables that a nested npm would obey.
const outside = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local_prefix)/.test(name)),
)

/** A new folder outside the checkout, empty or with a copy of one of the checkout's. */
export function newFolder(copyOf?: string) {
  const folder = mkdtempSync(join(root, 'app-'))
  if (copyOf) cpSync(join(checkout, copyOf), folder, { recursive: true })
  return folder
}

/** Runs a program that must succeed, and returns its standard output. */
export async function run(cwd, [program, ...args]: string[], env = {}) {
  const running = promisify(execFile)(program!, args, { cwd, env: { ...outside, ...env } })
  return (await running.catch((error) => Promise.reject(new Error(`${error.message}\n${error.stdout}`)))).stdout
}

export const install = (cwd, ...packages) =>
  run(cwd, ['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', ...packages])

let packing
/** The path of what `npm pack` makes of the last commit. */
export const tarball = (): Promise<string> => (packing ??= pack())

async function pack() {
  const clone = newFolder()
  await run(clone, ['git', 'clone', '--quiet', checkout, '.'])
  await install(clone, '--ignore-scripts')
  return join(clone, (await run(clone, ['npm', 'pack', '--silent'])).trim())
}

export const REPRISE = 'node_modules/.bin/reprise'

/** Starts a Node program for the length of a test, and resolves once its worker is serving. */
export async function startWorker(site, cwd, args) {
  const child = spawn(process.execPath, args, { cwd, env: { ...outside, ...site.env } })
  const exited = once(child, 'close')
  let output = ''
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk))
  const stop = (signal: NodeJS.Signals = 'SIGTERM') => (child.kill(signal), exited)
  site.defer(() => stop('SIGKILL'))
  await until(() => output.includes('"Serving"') || child.exitCode !== null, { timeoutMs: 60_000 })
  if (child.exitCode !== null) throw new Error(`The worker ended:\n${output}`)
  return { stop, output: () => output }
}
