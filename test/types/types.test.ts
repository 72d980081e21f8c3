import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { expect } from 'chai'

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url))

describe('types', () => {
  it('are inferred as inference.ts says, and fit the bank example', () => {
    const args = [path('../../node_modules/typescript/bin/tsc'), '--project', path('tsconfig.json')]
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' })
    expect([stdout + stderr, status]).to.eql(['', 0])
  })
})
