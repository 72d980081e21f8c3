import { spawnSync } from 'node:child_process'
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { connect } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import pg from 'pg'

/** Makes folders that only their owner can enter, as root's home is, and removes them after the suite. */
export function useFolders() {
  const made = []
  after(() => made.forEach((folder) => rmSync(folder, { recursive: true, force: true })))
  return () => {
    made.push(realpathSync(mkdtempSync(join(tmpdir(), 'reprise test é '))))
    return made.at(-1)
  }
}

/** Sets environment variables for one test. `undefined` unsets one. */
export function useEnvironment() {
  const restores = []
  const set = (name, value) => (value === undefined ? delete process.env[name] : (process.env[name] = value))
  afterEach(() => restores.splice(0).forEach(([name, value]) => set(name, value)))
  return (values) => {
    for (const [name, value] of Object.entries(values)) {
      restores.unshift([name, process.env[name]])
      set(name, value)
    }
  }
}

export async function query(url, text) {
  const client = new pg.Client(url)
  await client.connect()
  return (await client.query(text).finally(() => client.end())).rows
}

export const failureOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error('Expected a failure')),
    (error) => error,
  )

export const isListening = (port, host = '127.0.0.1') =>
  new Promise((resolve) => {
    const socket = connect(Number(port), host, () => socket.end(() => resolve(true)))
    socket.on('error', () => resolve(false))
  })

/** Whether a process runs. One that has ended and only waits for its parent does not. */
export const isRunning = (pid) => /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)]).stdout.toString())
