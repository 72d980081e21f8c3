import { spawnSync } from 'node:child_process'
import { expect } from 'chai'

describe('the versions of Node in "engines"', () => {
  const start = (version) => {
    const script = `Object.defineProperty(process.versions, 'node', { value: '${version}' })
      const { readyCheckout } = await import('./scripts/ready-checkout.mjs')
      readyCheckout()`
    return spawnSync(process.execPath, ['--input-type=module', '--eval', script], { encoding: 'utf8' })
  }

  it('leave out those that cannot require an ES module', () => {
    for (const version of ['20.18.3', '21.7.3', '22.0.0', '22.11.0']) {
      expect(start(version).stderr, version).to.include(`and this is ${version}`)
    }
    for (const version of ['20.19.0', '22.12.0', '23.0.0', '24.1.0']) expect(start(version).status, version).to.equal(0)
  })
})
