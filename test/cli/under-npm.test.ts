import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect } from 'chai'
import { program } from '../support/cli.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'

describe('a worker that npm started', () => {
  const site = useSite()

  for (const [whom, sign] of Object.entries({ 'npm alone': 1, 'all their processes': -1 })) {
    it(`stops in order on a SIGTERM to ${whom}`, async () => {
      const cwd = mkdtempSync(join(tmpdir(), 'reprise-npm-'))
      site.defer(() => rmSync(cwd, { recursive: true }))
      const words = [process.execPath, ...program].map((word) => `'${word}'`).join(' ')
      writeFileSync(join(cwd, 'reprise'), `#!/bin/sh\nexec ${words} "$@"\n`, { mode: 0o755 })
      // The command after it keeps every kind of shell between npm and the worker.
      writeFileSync(join(cwd, 'package.json'), JSON.stringify({ scripts: { start: './reprise worker && true' } }))
      const env = { ...process.env, ...site.env, TSX_TSCONFIG_PATH: join(process.cwd(), 'tsconfig.json') }
      const npm = spawn('npm', ['start'], { cwd, env, detached: true })
      let output = ''
      npm.stdout.on('data', (chunk) => (output += chunk))
      // The worker holds the pipe open for as long as it lives.
      const ended = once(npm.stdout, 'end')
      site.defer(() => npm.stdout.readableEnded || process.kill(-npm.pid!, 'SIGKILL'))
      await until(() => output.includes('Serving'))
      process.kill(sign * npm.pid!, 'SIGTERM')
      await ended
      expect(output).to.include('"Stopped"')
    })
  }
})
