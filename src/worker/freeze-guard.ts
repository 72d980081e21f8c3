import { url as inspectorUrl } from 'node:inspector'
import { Worker } from 'node:worker_threads'

const TICKS = 10

// It counts its own ticks and not the time, so a process that was suspended as a whole does not seem frozen.
const GUARD = `
  const { pulse, tickMs, ticks, lastWords } = require('node:worker_threads').workerData
  setInterval(() => {
    if (Atomics.add(pulse, 0, 1) < ticks) return
    try {
      require('node:fs').writeSync(2, lastWords)
    } finally {
      process.kill(process.pid, 'SIGKILL')
    }
  }, tickMs)`

/**
 * Kills this process once its event loop has not turned for `limitMs`. A frozen worker hears no signal and never
 * recovers, while one that has ended is started again, and parks the request that froze it.
 */
export function guardAgainstFreezing(limitMs: number): void {
  // A breakpoint is no freeze.
  if (inspectorUrl()) return
  const pulse = new Int32Array(new SharedArrayBuffer(4))
  const tickMs = Math.min(limitMs / TICKS, 2 ** 30)
  const lastWords = `reprise: frozen for ${limitMs} ms, probably in a handler. Ending the process.\n`
  setInterval(() => Atomics.store(pulse, 0, 0), tickMs).unref()
  new Worker(GUARD, { eval: true, execArgv: [], workerData: { pulse, tickMs, ticks: TICKS, lastWords } }).unref()
}
