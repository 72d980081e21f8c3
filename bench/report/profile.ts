import type { Profiler } from 'node:inspector'
import { sum } from '../measure/statistics.js'

type Shares = [name: string, percent: number][]

/** The largest shares of the time for which a worker was not idle. */
export interface ProfileSummary {
  busyPercent: number
  packages: Shares
  functions: Shares
}

function packageOf({ url, functionName }: Profiler.ProfileNode['callFrame']): string {
  const library = /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(url)?.[1]
  const own = /\/dist\/(?:src\/)?(handlers|[^/]+)/.exec(url)?.[1]
  if (library ?? own) return library ?? `reprise: ${own}`
  if (url === '') return functionName.startsWith('(') ? functionName : 'native calls'
  return url.startsWith('node:') ? 'node' : 'the app'
}

/** Adds up self time by package and by function. */
export function summarise(profiles: Profiler.Profile[]): ProfileSummary {
  const all = profiles.flatMap(({ nodes }) => nodes)
  const busy = all.filter(({ callFrame }) => callFrame.functionName !== '(idle)')
  const hits = (nodes: Profiler.ProfileNode[]): number => sum(nodes.map(({ hitCount = 0 }) => hitCount))
  const total = hits(busy)
  const largest = (count: number, nameOf: (frame: Profiler.ProfileNode['callFrame']) => string): Shares => {
    const shares = new Map<string, number>()
    for (const { callFrame, hitCount = 0 } of busy) {
      const name = nameOf(callFrame)
      shares.set(name, (shares.get(name) ?? 0) + (hitCount * 100) / total)
    }
    return [...shares].sort(([, a], [, b]) => b - a).slice(0, count)
  }
  return {
    busyPercent: (total * 100) / hits(all),
    packages: largest(15, packageOf),
    functions: largest(30, ({ functionName, url, lineNumber }) => {
      const place = url && ` ${url.replace(/.*\/(node_modules|dist)\/|.*\/(?=programs)/, '')}:${lineNumber + 1}`
      return `${functionName || '(anonymous)'}${place}`
    }),
  }
}
