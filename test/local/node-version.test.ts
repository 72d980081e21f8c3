import { spawnSync } from 'node:child_process'
import { expect } from 'chai'

describe('the versions of Node in "engines"', () => {
  const start = (version) => {
    const script = `Object.defineProperty(process.versions, 'node', { value: '${version}' })
      const { readyCheckout } = await import('./scripts/ready-checkout.mjs')
      readyCheckout()`
    return spawnSync(process.execPath, ['--input-type=module', '--eval', script], { encoding: 'utf8' })
  }

  it('are checked before anything is installed', () => {
    for (const version of ['8.17.0', '20.19.0', '24.1.0', '25.9.0']) {
      expect(start(version).stderr, version).to.include(`and this is ${version}`)
    }
    for (const version of ['26.0.0', '27.1.0']) expect(start(version).status, version).to.equal(0)
  })
})
