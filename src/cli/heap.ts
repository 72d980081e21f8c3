import { setFlagsFromString } from 'node:v8'

/**
 * On a machine with much memory, V8 lets the heap grow to four times what is live before it collects. Twice is enough,
 * and takes about 80 MB off the peak of a worker under a backlog.
 */
export const HEAP_FLAG = '--heap-growing-percent=100'

/** For a process that is ours. A value given to Node stays. */
export function limitHeapGrowth(): void {
  if (!process.execArgv.some((flag) => /^--heap.growing.percent/.test(flag))) setFlagsFromString(HEAP_FLAG)
}
