import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { constants } from 'node:os'
import { followNpm } from './follow-npm.mjs'
import { readyCheckout } from './ready-checkout.mjs'

followNpm()
readyCheckout()
const { tsImport } = await import('tsx/esm/api')
const { LOGINS } = await tsImport('../test/support/servers.ts', import.meta.url)
const { atDeath } = await import('../dist/src/local/at-death.js')
const { startServers } = await import('../dist/src/local/servers.js')

const args = process.argv.slice(2)
const namesTests = args.some((arg) => /\.test\.ts$|(^|\/)(test|examples)(\/|$)/.test(arg))
// The tests spend much of their time waiting, and each has a database and queues of its own.
if (!namesTests) args.push('--parallel', '--jobs=3', 'test/**/*.test.ts', 'examples/**/*.test.ts')

const servers = await startServers({ impersonate: true, logins: LOGINS }).catch((error) => {
  console.error(error.name === 'SetupError' ? error.message : error)
  process.exit(1)
})
const env = { ...process.env, AMQP_URL: servers.amqpUrl, DATABASE_URL: servers.databaseUrl, REPRISE_TEST_CLI: 'dist' }
if (servers.rabbit) env.REPRISE_TEST_LOGINS = '1'

// In a process group of its own, so that whatever a test leaves running ends with this script.
const mocha = spawn(process.execPath, ['node_modules/mocha/bin/mocha.js', ...args], {
  env,
  stdio: 'inherit',
  detached: true,
})
atDeath('kill -s KILL -- "-$1"', String(mocha.pid))
let interruption
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.on(signal, () => {
    if (!interruption && mocha.exitCode === null) process.kill(-Number(mocha.pid), 'SIGKILL')
    interruption = signal
  })
}

const [code, signal] = await once(mocha, 'exit')
await servers.stop()
process.exit(code ?? 128 + constants.signals[interruption ?? signal])
