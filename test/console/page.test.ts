import { expect } from 'chai'
import { lockHandlers } from '../../handlers/locks/index.js'
import { openConsole } from '../../src/cli/console.js'
import { handler } from '../../src/index.js'
import { park } from '../admin/fixtures.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'
import { launchBrowser } from './browser.js'

const MARKUP = '<img src=x onerror="document.title=1">'

describe('the console in a browser', () => {
  const site = useSite()
  let browser, running, page, alice, faults
  const echo = handler({ run: (input) => input })

  before(async function () {
    this.timeout(600_000)
    browser = await launchBrowser()
    running = await openConsole({ databaseUrl: site.databaseUrl })
  })
  after(() => Promise.all([browser?.close(), running?.stop()]))
  beforeEach(async () => {
    await site.serve({ handlers: { ...lockHandlers(), echo } })
    alice = await site.caller('alice')
    page = await browser.newPage()
    faults = []
    page.on('pageerror', (error) => faults.push(error.message))
    page.on('console', (message) => message.type() === 'error' && faults.push(message.text()))
    page.on('request', (request) => request.url().startsWith(new URL(running.url).origin) || faults.push(request.url()))
  })
  afterEach(async () => {
    const injected = await page.locator('main img, dialog img').count()
    await page.close()
    expect({ faults, injected }).to.deep.equal({ faults: [], injected: 0 })
  })

  const press = (name, within = page) => within.getByRole('button', { name, exact: true }).click()
  const dialog = () => page.getByRole('dialog')
  const appears = (text, within = page) => within.getByText(text).first().waitFor()
  const count = async (table) => (await site.sql(`SELECT count(*)::int AS n FROM reprise_data.${table}`))[0].n

  it('charts the traffic of all workers as it happens', async () => {
    await site.serve({ handlers: { echo } })
    await page.goto(running.url)
    const figure = async (name) => Number(await page.getByRole('region', { name }).locator('strong').textContent())
    await until(async () => {
      await alice.json('echo', {}, { messageId: 'same' })
      await alice.json('unknown', {})
      return Math.min(await figure('Throughput'), await figure('Replays'), await figure('Errors')) > 0
    })
    expect(await figure('Backlog')).to.equal(0)
    expect(await page.locator('#charts canvas').count()).to.equal(4)
    expect(await page.locator('#workers tbody tr').count()).to.equal(2)
  })

  it('looks up a request, and shows its text as text', async () => {
    await alice.json('echo', { text: MARKUP }, { messageId: MARKUP })
    await page.goto(running.url)
    await appears('Mean time')
    for (const [id, verdict] of [
      ['never-sent', 'Nothing is stored'],
      [MARKUP, 'Committed'],
    ]) {
      await page.keyboard.press('Escape')
      await page.getByLabel('Request id').fill(id)
      await press('Look up')
      await appears(verdict, dialog())
    }
    expect(JSON.parse(await dialog().locator('pre').textContent())).to.deep.equal({ text: MARKUP })
  })

  it('unlocks a lock by force, but not one that has changed hands since it was shown', async () => {
    const bob = await site.caller('bob')
    const lock = (caller, state) => caller.json('general-lock', { id: 7, 'doc-type': MARKUP, lock: state })
    await lock(alice, true)
    await page.goto(running.url)
    await press(`Unlock ${MARKUP} 7`)
    await lock(alice, false)
    await lock(bob, true)
    await press('Unlock', dialog())
    await appears('Nothing was unlocked')

    await appears('bob (', page.locator('#locks'))
    await press(`Unlock ${MARKUP} 7`)
    await press('Unlock', dialog())
    await appears('No lock is held.')
    expect((await lock(alice, true)).json.status).to.equal('ok')
    expect(await count(`forced_unlocks WHERE freed_by LIKE 'console%'`)).to.equal(1)
  })

  it('redrives and discards parked requests, and asks before it discards', async () => {
    const properties = JSON.stringify({
      messageId: 'mended',
      userId: 'alice',
      type: 'echo',
      contentType: 'application/json',
    })
    const mended = await park(site.sql, { queue: site.queue, properties })
    const junk = await park(site.sql, { operation: MARKUP, detail: MARKUP, body: Buffer.from(MARKUP) })
    await page.goto(running.url)
    await page.getByLabel(`Select ${mended}`).check()
    await press('Redrive selected')
    await until(() => count(`replies WHERE request_id = 'mended'`))

    await press(`Open ${junk}`)
    expect(await dialog().locator('pre').first().textContent()).to.equal(MARKUP)
    await press('Discard', dialog())
    await appears('deleted for good')
    await press('Cancel')
    await page.getByLabel('Select all').check()
    expect(await count('parked')).to.equal(1)
    await press('Discard selected')
    await press('Discard', dialog())
    await appears('Nothing is parked.')
  })

  it('filters the locks', async () => {
    for (const id of [101, 102]) await alice.json('general-lock', { id, lock: true })
    await page.goto(running.url)
    await page.getByLabel('Unlock 101').waitFor()
    await page.getByLabel('Lock id').fill('102')
    await page.getByLabel('Unlock 101').waitFor({ state: 'detached' })
    expect(await page.locator('#locks tbody tr').count()).to.equal(1)
  })

  it('says that it is out of date once its console has stopped', async () => {
    const other = await openConsole({ databaseUrl: site.databaseUrl })
    await page.goto(other.url)
    await appears('Mean time').finally(() => other.stop())
    await page.getByLabel('Time shown').selectOption('60')
    await appears('This page is out of date')
    page.removeAllListeners('console').removeAllListeners('request')
    faults = faults.filter((fault) => !fault.startsWith(new URL(other.url).origin) && !fault.includes('net::ERR'))
  })

  it('pauses and resumes an operation', async () => {
    await page.goto(running.url)
    await press('Pause echo')
    await press('Pause', dialog())
    await appears('Paused echo.')
    expect((await alice.json('echo', {})).status).to.equal(503)
    await press('Resume echo')
    await appears('Resumed echo.')
    expect((await alice.json('echo', {})).status).to.equal(200)
  })
})
