import { createHmac } from 'node:crypto'
import { expect } from 'chai'
import { connect } from '../../src/client/index.js'
import { handler } from '../../src/index.js'
import { startRabbit } from '../../src/local/rabbit.js'
import { TcpProxy } from '../support/proxy.js'
import { servers } from '../support/servers.js'
import { useSite } from '../support/site.js'
import { startStrictPassiveProxy } from '../support/strict-passive.js'
import { until } from '../support/until.js'
import { failureOf } from './scripted.js'

const KEY = 'a signing key that only this test and its broker have'
const base64 = (value) => Buffer.from(typeof value === 'string' ? value : JSON.stringify(value)).toString('base64url')

function tokenOf(sub) {
  const scope = ['configure', 'write', 'read'].map((permission) => `rabbitmq.${permission}:*/*`)
  const claims = { sub, aud: 'rabbitmq', scope, exp: Math.floor(Date.now() / 1000) + 3600 }
  const signed = `${base64({ alg: 'HS256', typ: 'JWT', kid: 'k' })}.${base64(claims)}`
  return `${signed}.${createHmac('sha256', KEY).update(signed).digest('base64url')}`
}

const handlers = {
  whoAmI: handler({ run: (_, { request }) => request.login }),
  tell: handler({ run: ({ queue }, { publish }) => publish('', queue, {}) }),
}

describe('broker logins', function () {
  this.timeout(120_000)
  let rabbit
  before(async () => (rabbit = await startRabbit({ logins: ['reader', 'blind', 'jiří'] })))
  const site = useSite(() => ({ ...servers(), amqpUrl: rabbit.url }))
  after(() => rabbit?.close())

  const urlOf = (parts) => Object.assign(new URL(rabbit.url), parts).href
  async function client(options) {
    const opened = await connect({ queue: site.queue, timeoutMs: 10_000, ...options })
    site.defer(() => opened.close())
    return opened
  }
  async function troubles(env) {
    const findings = JSON.parse((await site.cli(['doctor', '--json'], { env })).stdout)
    return findings.filter(({ area, level }) => area === 'RabbitMQ' && ['warning', 'problem'].includes(level))
  }

  it('may have letters outside ASCII', async () => {
    await site.serve({ handlers })
    expect(await (await client({ amqpUrl: urlOf({ username: 'jiří' }) })).call('whoAmI', {})).to.equal('jiří')
  })

  describe('by an OAuth 2 token', () => {
    const withToken = (username = '') => urlOf({ username, password: tokenOf('billing') })
    before(async () => {
      await rabbit.tool('rabbitmq-plugins', 'enable', 'rabbitmq_auth_backend_oauth2')
      const jwk = `#{<<"kty">> => <<"oct">>, <<"alg">> => <<"HS256">>, <<"k">> => <<"${base64(KEY)}">>}`
      await rabbit.ctl(
        'eval',
        `application:set_env(rabbitmq_auth_backend_oauth2, resource_server_id, <<"rabbitmq">>),
         application:set_env(rabbitmq_auth_backend_oauth2, key_config, [{signing_keys, #{<<"k">> => {map, ${jwk}}}}]),
         application:set_env(rabbit, auth_backends, [rabbit_auth_backend_internal, rabbit_auth_backend_oauth2]).`,
      )
    })

    it('must be named, and rightly, before a client or a worker starts', async () => {
      for (const start of [client, (options) => site.serve({ handlers, ...options })]) {
        const unnamed = await failureOf(start({ amqpUrl: withToken() }))
        expect(unnamed.message).to.include('has no user').and.include('REPRISE_AMQP_LOGIN')
        const wrong = await failureOf(start({ amqpUrl: withToken(), amqpLogin: 'biling' }))
        expect(wrong).to.include({ name: 'SetupError' })
        expect(wrong.message).to.include('knows this connection as "billing"')
      }
    })

    it("fail each call and send at once if the URL's user is another", async () => {
      await site.serve({ handlers })
      const amqpUrl = withToken('ignored')
      const wrong = await client({ amqpUrl })
      for (const method of ['call', 'send', 'call']) {
        for (const error of await Promise.all([1, 2, 3].map(() => failureOf(wrong[method]('whoAmI', {}))))) {
          expect(error).to.include({ name: 'RejectedError', code: 'wrong-login' })
          expect(error.message).to.include('"billing"').and.include('amqpLogin')
        }
      }
      const [finding] = await troubles({ AMQP_URL: amqpUrl })
      expect(finding.remedy).to.include('REPRISE_AMQP_LOGIN')
    })

    it('leave the outcome open if an earlier connection took a copy', async () => {
      const queue = site.newQueue()
      await site.withChannel((channel) => channel.assertQueue(queue))
      const proxy = await TcpProxy.start(rabbit.url)
      site.defer(() => proxy.close())
      const call = failureOf((await client({ amqpUrl: [proxy.url, withToken('reprise')], queue })).call('whoAmI', {}))
      await until(() => site.withChannel(async (channel) => (await channel.checkQueue(queue)).messageCount))
      proxy.refuse()
      expect(await call).to.include({ name: 'OutcomeUnknownError', code: 'wrong-login' })
    })

    it('serve the client, the outbox and the commands once named', async () => {
      const named = { amqpUrl: withToken(), amqpLogin: 'billing' }
      const queue = site.newQueue()
      await site.withChannel((channel) => channel.assertQueue(queue))
      await site.serve({ handlers, ...named })
      await (await client(named)).send('tell', { queue })
      const told = await until(() => site.withChannel((channel) => channel.get(queue, { noAck: true })))
      expect(told.properties.userId).to.equal('billing')

      const env = { AMQP_URL: named.amqpUrl, REPRISE_AMQP_LOGIN: 'billing' }
      const flag = ['--amqp-login', 'billing']
      const input = '{"operation":"whoAmI","id":"1"}'
      const sent = await site.cli(['send', 'whoAmI', '{}', ...flag], { env: { AMQP_URL: named.amqpUrl } })
      expect(sent.stdout).to.equal('"billing"\n')
      expect(JSON.parse((await site.cli(['replay', '-'], { env, input })).stdout).reply).to.equal('billing')
      expect(await troubles(env)).to.eql([])
    })
  })

  describe('that may configure nothing', () => {
    before(async () => {
      await rabbit.ctl('set_permissions', 'reader', '^$', 'amq.default', '^test')
      await rabbit.ctl('set_permissions', 'blind', '^$', 'amq.default', '^$')
      await site.withChannel((channel) => channel.assertQueue(site.queue, { arguments: ours }))
    })
    const ours = { 'x-queue-type': 'quorum', 'x-delivery-limit': 2_000_000_000 }
    async function strictUrl(username) {
      const proxy = await startStrictPassiveProxy(urlOf({ username }))
      site.defer(proxy.close)
      return proxy.url
    }
    const depthLines = async ({ httpPort }) =>
      (await (await fetch(`http://127.0.0.1:${httpPort}/metrics`)).text()).match(/^reprise_queue_depth.*/gm)

    it('let a worker consume, without a word about arguments that it was not told', async () => {
      await site.serve({ handlers, amqpUrl: urlOf({ username: 'reader' }) })
      expect(await (await client({ amqpUrl: rabbit.url })).call('whoAmI', {})).to.equal('reprise')
      expect(site.logs.map(({ message }) => message)).to.eql(['Serving'])
    })

    it('let it consume where a passive declare is refused too, and no depth is made up', async () => {
      const amqpUrl = await strictUrl('reader')
      const waiting = (await client({ amqpUrl: rabbit.url })).call('whoAmI', {})
      const worker = await site.serve({ handlers, amqpUrl, httpPort: 0 })
      expect(await waiting).to.equal('reprise')
      expect(await depthLines(worker)).to.equal(null)
      const [finding, ...others] = await troubles({ AMQP_URL: amqpUrl })
      expect([finding.level, others]).to.eql(['warning', []])
      expect(finding.message).to.include('is not told its depth')
    })

    it('are told there whether the queue is missing or closed to them', async () => {
      const [reader, blind] = [await strictUrl('reader'), await strictUrl('blind')]
      const start = (options) => failureOf(site.serve({ handlers, ...options }))
      expect((await start({ amqpUrl: reader, queues: ['test.absent'] })).message).to.include('Create it')
      expect((await start({ amqpUrl: blind })).message).to.include('Let this login read it')
      const [absent] = await troubles({ AMQP_URL: reader, REPRISE_QUEUE: 'test.absent' })
      expect(absent.message).to.include('does not exist')
      expect((await troubles({ AMQP_URL: blind }))[0].message).to.include('may not consume')
    })
  })
})
