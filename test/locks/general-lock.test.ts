import { expect } from 'chai'
import { lockHandlers } from '../../handlers/locks/index.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'
import { expectReply, formats, numberedCallers } from './wire.js'

describe('general-lock', () => {
  const site = useSite()
  const key = { id: '7', 'doc-type': 'invoice' }
  const foreign = { status: 'fail', descr: 'Zaznam zamcen jinym uzivatelem' }
  const secondsLeft = ({ untildate, untiltime }) => (Date.parse(`${untildate}T${untiltime}Z`) - Date.now()) / 1000
  let alice, bob

  beforeEach(async () => {
    await site.sql('DELETE FROM reprise_data.locks')
    ;({ alice, bob } = await numberedCallers(site, 'alice', 'bob'))
    await site.serve({ handlers: lockHandlers() })
  })

  for (const [format, ask] of Object.entries(formats)) {
    describe(`in ${format}`, () => {
      const send = (caller, input, properties?) => ask(caller, 'general-lock', { ...key, ...input }, properties)

      it('tests, locks, renews and unlocks', async () => {
        expectReply(await send(alice, {}), 200, { ...key, lock: 'False', status: 'ok' })
        expectReply(await send(alice, { lock: true }), 200, { ...key, lock: 'true', status: 'ok' })
        expectReply(await send(bob, { lock: 'test' }), 200, { ...key, userid: '1', lock: 'True', status: 'ok' })
        expectReply(await send(bob, { lock: 'true' }), 200, { ...key, lock: 'true', ...foreign })
        expectReply(await send(bob, { lock: false }), 200, { ...key, lock: 'false', ...foreign })

        const renewed = { ...key, lock: 'true', status: 'ok', descr: 'Zaznam byl aktualizovan' }
        expectReply(await send(alice, { lock: true, timeout: 600 }), 200, renewed)
        const timed = await send(bob, {})
        const { untildate, untiltime } = timed.fields
        expectReply(timed, 200, { ...key, userid: '1', untildate, untiltime, lock: 'True', status: 'ok' })
        expect(secondsLeft(timed.fields)).to.be.within(580, 600)
        expectReply(await send(alice, { lock: true, timeout: '' }), 200, renewed)
        expect((await send(bob, {})).fields).to.not.have.any.keys('untildate', 'untiltime')

        const unlocked = { ...key, lock: 'false', status: 'ok' }
        expectReply(await send(alice, { lock: 'false' }), 200, unlocked)
        expectReply(await send(alice, { lock: 'false' }), 200, { ...unlocked, descr: 'Zaznam neexistuje' })
      })

      it('tells locks apart by id and doc-type, and owners by holder', async () => {
        await send(alice, { lock: true, holder: 'a' })
        for (const other of [{ id: '8' }, { 'doc-type': 'Invoice' }, { 'doc-type': 'invoice ' }, { 'doc-type': '' }]) {
          expectReply(await send(bob, { ...other, lock: true }), 200, { ...key, ...other, lock: 'true', status: 'ok' })
        }
        const bare = await ask(alice, 'general-lock', { id: 7, unknown: 'ignored' })
        expectReply(bare, 200, { id: '7', 'doc-type': '', userid: '2', lock: 'True', status: 'ok' })
        expectReply(await send(alice, { lock: true, holder: 'b' }), 200, { ...key, lock: 'true', ...foreign })
        expectReply(await send(alice, { lock: false }), 200, { ...key, lock: 'false', ...foreign })
        expectReply(await send(alice, { lock: false, holder: 'a' }), 200, { ...key, lock: 'false', status: 'ok' })
      })

      it('raises the fence on each acquisition only, and lets a lock expire', async () => {
        const taken = await send(alice, { lock: true }, { messageId: `first in ${format}` })
        const { fence } = taken.headers
        expect(fence).to.be.a('string').and.match(/^\d+$/)
        expect((await send(bob, { lock: true })).headers).to.not.have.property('fence')
        expect((await send(alice, { lock: true, timeout: 0.05 })).headers.fence).to.equal(fence)
        await until(async () => (await send(bob, {})).fields.lock === 'False')
        const next = await send(bob, { lock: true })
        expectReply(next, 200, { ...key, lock: 'true', status: 'ok' })
        expect(Number(next.headers.fence)).to.be.above(Number(fence))
        const resend = await send(alice, { lock: true }, { messageId: `first in ${format}` })
        expect(resend.headers).to.include({ fence, replayed: true })
      })

      it('reads an id in any integer form, and turns others away', async () => {
        const plain = { ' +007 ': '7', '-0': '0', '-012': '-12', '9223372036854775807': '9223372036854775807' }
        for (const [id, echo] of Object.entries(plain)) expect((await send(alice, { id })).fields.id).to.equal(echo)
        const badId = { type: 'error', descr: 'Nerozpoznane id.' }
        for (const id of ['', 'x', 1.5, '1e3', '0x10', '1 2', true, '9223372036854775808', '-9223372036854775809']) {
          expectReply(await send(alice, { id, lock: true }), 400, badId)
        }
        expectReply(await ask(alice, 'general-lock', {}), 400, badId)
      })

      it('refuses a bad timeout when locking, and only then', async () => {
        for (const timeout of [-1, '-0.0001', 'soon', 'Infinity', '0x10', '1,5', true, 3_155_760_001]) {
          const reply = await send(alice, { lock: true, timeout })
          expect(reply).to.include({ status: 400, code: 'bad-request' })
          expect(String(reply.body)).to.include('timeout')
        }
        for (const lock of ['True', 'TRUE', 1, ' true', '']) {
          expectReply(await send(alice, { lock, timeout: 'soon' }), 200, { ...key, lock: 'False', status: 'ok' })
        }
        expect((await send(alice, { lock: false, timeout: -1 })).status).to.equal(200)
        await send(alice, { lock: true, timeout: 3_155_760_000 })
        expect(secondsLeft((await send(bob, {})).fields)).to.be.closeTo(3_155_760_000, 20)
        await send(alice, { lock: true, timeout: '1e-999' })
        await until(async () => (await send(bob, {})).fields.lock === 'False')
      })

      it('takes a doc-type of up to 255 characters', async () => {
        const longest = { 'doc-type': '😀'.repeat(255), lock: 'true' }
        expectReply(await send(alice, longest), 200, { ...key, ...longest, status: 'ok' })
        expect(await send(alice, { 'doc-type': 'x'.repeat(256) })).to.include({ status: 400, code: 'bad-request' })
      })
    })
  }

  it('refuses JSON text that PostgreSQL cannot hold as it is', async () => {
    for (const input of [{ 'doc-type': 'a\0' }, { holder: '\0' }, { 'doc-type': '\ud800' }, { holder: {} }]) {
      const reply = await formats.JSON(alice, 'general-lock', { id: 1, lock: true, ...input })
      expect(reply).to.include({ status: 400, code: 'bad-request' })
    }
    expect(await site.sql('SELECT FROM reprise_data.locks')).to.eql([])
  })
})
