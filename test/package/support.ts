import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, existsSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { installFromSystem } from '../../src/local/install.js'
import { findPrograms, type Programs } from '../../src/local/programs.js'
import { until } from '../support/until.js'

const checkout = fileURLToPath(new URL('../..', import.meta.url))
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

/** A new repository whose one commit is the working tree, with what is not yet committed. */
export async function copyOfTree() {
  const folder = newFolder()
  const listed = await run(checkout, ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'])
  for (const path of listed.split('\0')) {
    if (path && existsSync(join(checkout, path))) cpSync(join(checkout, path), join(folder, path))
  }
  const git = ['git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false']
  for (const args of [['init'], ['add', '.'], ['commit', '-qm', 'Copy']]) await run(folder, [...git, ...args])
  return folder
}

let packing
/** The path of what `npm pack` makes of the working tree. */
export const tarball = (): Promise<string> => (packing ??= pack())

async function pack() {
  const copy = await copyOfTree()
  symlinkSync(join(checkout, 'node_modules'), join(copy, 'node_modules'))
  return join(copy, (await run(copy, ['npm', 'pack', '--silent'])).trim())
}

/** The folder of a system package's programs. The package is installed if they are missing. */
export async function systemPrograms(packages: { apt: string; brew: string }, isIn: (bin: string) => unknown) {
  const programs: Programs = {
    name: packages.apt,
    packages: { ...packages, conda: '' },
    systemFolders: () => [...process.env.PATH!.split(delimiter), '/usr/sbin'],
    findIn: (bin) => (isIn(bin) ? { bin } : undefined),
  }
  return (findPrograms(programs) ?? (await installFromSystem(programs, console.error))).bin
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
