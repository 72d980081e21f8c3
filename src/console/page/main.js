import { showCharts } from './charts.js'
import { refreshLocks } from './locks.js'
import { lookUp } from './look-up.js'
import { showOperations } from './operations.js'
import { offerCauses, refreshParked } from './parked.js'
import { action, call } from './server.js'
import { showWorkers } from './workers.js'

const REFRESH_MS = 2000

const minutes = document.querySelector('#minutes')
const trouble = document.querySelector('#trouble')
const search = document.querySelector('#look-up')
const about = await call('about')
let latest = 0

async function refreshOverview() {
  const mine = ++latest
  try {
    const overview = await call('overview', { minutes: Number(minutes.value) })
    if (mine !== latest) return
    showCharts(overview)
    showOperations(overview)
    showWorkers(overview, about)
    trouble.hidden = true
  } catch (error) {
    Object.assign(trouble, { hidden: false, textContent: `This page is out of date. ${error.message}` })
  }
}

const refresh = () => Promise.all([refreshOverview(), refreshLocks(), refreshParked()])

document.querySelector('#database').textContent = about.database
offerCauses(about.causes)
search.onsubmit = action(() => lookUp(search.elements.request.value, about))
minutes.onchange = refreshOverview
addEventListener('changed', () => void refresh())

for (;;) {
  const started = performance.now()
  if (!document.hidden) await refresh()
  // A database that is slow to answer has trouble enough, and is asked less often.
  await new Promise((resolve) => setTimeout(resolve, Math.max(REFRESH_MS, 2 * (performance.now() - started))))
}
