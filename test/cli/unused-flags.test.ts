import { expect } from 'chai'
import { refuseUnusedFlags } from '../../src/cli/unused-flags.js'
import { createDataSource } from '../../src/index.js'
import { useSite } from '../support/site.js'

const LINE = '{"operation":"general-lock","input":{"id":1},"id":"a"}'
const JOURNAL = LINE.replace('{', '{"time":"2027-01-01T00:00:00Z","sender":"alice","senderId":5,"status":200,')

describe('a flag that would have no effect', () => {
  const site = useSite()
  const mistakes: [string, RegExp, string?][] = [
    ['replay - --direct --batch b', /--batch is not for a journal/, JOURNAL],
    ['replay - --direct --sender bob', /--sender is not for a journal/, JOURNAL],
    ['replay - --direct --amqp-login bob', /--amqp-login has no effect on a journal/, JOURNAL],
    ['replay - --direct --since 2027-01-02T00:00:00Z --until 2027-01-01T00:00:00Z', /--since must be before/, JOURNAL],
    ['replay - --direct --timeout 1s', /--timeout has no effect with --direct/],
    ['replay - --direct --queue q', /--queue has no effect with --direct/],
    ['replay - --direct --sender bob --amqp-login eve', /--amqp-login has no effect with --direct and --sender/],
    ['replay - --reply-table other', /--reply-table has no effect without --direct or --dry-run/],
    ['replay - --app test/cli/own-depth-app.ts --max-depth 9', /--max-depth has no effect here, for the app/],
    ['worker --app test/cli/own-depth-app.ts --max-depth 9', /--max-depth has no effect here, for the app/],
    ['worker --http-host ::1', /--http-host has no effect without --http-port/],
    ['parked discard 1 --all', /--all means everything/],
    ['parked redrive --all --cause crash', /--all means everything/],
    ['parked discard --operation a --operation b', /'--operation' is given twice/],
    ['pause pay --json', /--json is for the list/],
    ['replies show a --as login', /--as goes with --user/],
    ['send a b=c --queue test.one,test.two', /--queue takes only one/],
    ['send a b=c --queue=', /--queue is empty/],
    ['send a b=c --queue ,', /--queue.*has no name/],
    ['send a b=c --amqp-ca-file package.json', /--amqp-ca-file has no effect without amqps/],
    ['send a b=c --max-body-bytes 5', /over 5 bytes/],
  ]
  for (const [line, words, input = LINE] of mistakes) {
    it(`is an error: ${line}`, async () => {
      const { code, stdout, stderr } = await site.cli(line.split(' '), { input })
      expect(stderr).to.match(words)
      expect({ code, stdout }).to.eql({ code: 1, stdout: '' })
    })
  }

  it('is not one that collects, that a dry run rehearses, or that the app agrees with', async () => {
    const flags = '--dry-run --timeout 1s --operation general-lock --operation other --max-depth 8'
    const app = ['--app', 'test/cli/own-depth-app.ts']
    const { code, stderr } = await site.cli(['replay', '-', ...app, ...flags.split(' ')], { input: LINE })
    expect(stderr).to.include('1 request checked').and.include('--operation other selects no line')
    expect(code).to.equal(0)
  })

  it("is one that a worker's app overrides", () => {
    const before = process.env
    process.env = { ...before, REPRISE_QUEUE: 'a,b', REPRISE_HORIZON: '1s', REPRISE_HTTP_HOST: '::1' }
    try {
      const check = (flags, app) => () => refuseUnusedFlags(flags, { dataSource: createDataSource(), ...app })
      const dataSource = createDataSource({ url: site.databaseUrl })
      expect(check({ queue: 'a,b' }, { queues: ['a'] })).to.throw('--queue has no effect')
      expect(check({ horizon: '1s' }, { horizonMs: 5 })).to.throw('--horizon has no effect')
      expect(check({ databaseUrl: 'given' }, { dataSource })).to.throw('--database-url has no effect')
      expect(check({ httpHost: '::1' }, {})).to.throw('without --http-port')
      const agreeing = { queues: ['a', { name: 'b' }], httpPort: 0 }
      expect(check({ queue: 'a,b', horizon: '1s', databaseUrl: 'given', httpHost: '::1' }, agreeing)).not.to.throw()
    } finally {
      process.env = before
    }
  })
})
