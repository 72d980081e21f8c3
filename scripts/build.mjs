import { execFileSync } from 'node:child_process'
import { chmodSync, cpSync, rmSync } from 'node:fs'

rmSync('dist', { recursive: true, force: true })
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: 'inherit' })
cpSync('src/console/page', 'dist/src/console/page', { recursive: true })
chmodSync('dist/src/cli/main.js', 0o755)
