import { expect } from 'chai'
import { runCli } from '../support/cli.js'

describe('a wrong argument', () => {
  const mistakes: [string, RegExp][] = [
    ['send a b=c --timeout 5', /--timeout.*not a duration/],
    ['parked discard --newer-than 2h --older-than 3', /--older-than.*not a duration/],
    ['user add billing --id x', /--id.*not a whole number/],
    ['send absent.xml', /Cannot read absent\.xml: no such file/],
    ['send a --file docs', /Cannot read docs: /],
  ]
  for (const [line, words] of mistakes) {
    it(`is named: ${line}`, async () => {
      const { code, stderr } = await runCli(line.split(' '))
      expect(code).to.equal(1)
      expect(stderr).to.match(words)
    })
  }
})
