// Imports nothing but Node's own modules: it runs before anything is installed.
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'))

/** Enters the checkout, installs its dependencies if any is missing, and builds it if a source has changed. */
export function readyCheckout() {
  process.chdir(fileURLToPath(new URL('..', import.meta.url)))
  requireNode(readJson('package.json').engines.node)
  if (!isInstalled()) run('Installing dependencies', 'npm ci --include=dev --ignore-scripts --no-audit --no-fund')
  if (!isBuilt()) run('Building', 'npm run --silent build')
}

/** Takes a range such as `>=26`. */
function requireNode(range) {
  const { node } = process.versions
  if (parseInt(node) >= Number(range.slice(2))) return
  console.error(`Reprise needs Node.js ${range}, and this is ${node}.`)
  process.exit(1)
}

function isInstalled() {
  const locked = Object.entries(readJson('package-lock.json').packages)
  return locked.every(([folder, { version, optional }]) => {
    const manifest = join(folder, 'package.json')
    return !folder || optional || (existsSync(manifest) && readJson(manifest).version === version)
  })
}

function isBuilt() {
  const command = statSync('dist/src/cli/main.js', { throwIfNoEntry: false })
  // Only a build that succeeded makes the command executable.
  if (!command || !(command.mode & 0o100)) return false
  const inputs = [...readJson('tsconfig.json').include, 'tsconfig.json', 'package-lock.json', 'scripts/build.mjs']
  return inputs.filter(existsSync).every((path) => lastChange(path) <= command.mtimeMs)
}

function lastChange(path) {
  const stat = statSync(path)
  const inside = stat.isDirectory() ? readdirSync(path).map((name) => lastChange(join(path, name))) : []
  return Math.max(stat.mtimeMs, ...inside)
}

function run(what, command) {
  console.error(`${what}: ${command}`)
  const { status } = spawnSync(command, { shell: true, stdio: ['ignore', 2, 2] })
  if (status !== 0) process.exit(status ?? 1)
}
