import type { Scenario } from '../scenario.js'
import { figureOf, type Results } from './results.js'
import { number } from './rows.js'

const WIDTH = 760
const LEFT = 200
const LONGEST_BAR = 470
const ROW = 22

const NAMES: Record<string, string> = {
  reprise: 'Reprise',
  'reprise-shared': 'Reprise, shareTransaction',
  'hand-tuned': 'Hand-tuned pg',
  textbook: 'Textbook TypeORM',
  dbos: 'DBOS',
  echo: 'Echo (no database)',
}

// It paints its own background, so it stays legible where the page's theme is not the system's.
const STYLE = `
  svg { --paper: #fff; --ink: #1f2328; --own: #0969da; --other: #9aa4af; font: 13px system-ui, sans-serif }
  @media (prefers-color-scheme: dark) { svg { --paper: #0d1117; --ink: #e6edf3; --own: #4493f8; --other: #59636e } }
  text { fill: var(--ink, #1f2328) }
  .paper { fill: var(--paper, #fff) }
  .heading { font-weight: 600; font-size: 14px }
  .own { fill: var(--own, #0969da) }
  .other { fill: var(--other, #9aa4af) }
  .limit { fill: none; stroke: var(--other, #9aa4af); stroke-dasharray: 3 2 }
`

/** Bars of requests per second: a panel for each scenario that has results, on a scale of its own. */
export function chart(scenarios: Scenario[], results: Results): string {
  const parts: string[] = []
  let y = 34
  for (const { name, title } of scenarios) {
    const bars = results[name]?.entries.map((entry) => ({ label: entry.label, value: figureOf(entry)! }))
    if (!bars) continue
    bars.sort((a, b) => b.value - a.value)
    parts.push(`<text class="heading" x="16" y="${(y += ROW + 4)}">${title}</text>`)
    for (const { label, value } of bars) {
      const length = Math.max(1, Math.round((value / bars[0]!.value) * LONGEST_BAR))
      const kind = label.startsWith('reprise') ? 'own' : label === 'echo' ? 'limit' : 'other'
      parts.push(
        `<text x="${LEFT - 10}" y="${(y += ROW)}" text-anchor="end">${NAMES[label] ?? label}</text>`,
        `<rect class="${kind}" x="${LEFT}" y="${y - 13}" width="${length}" height="16" rx="2"/>`,
        `<text x="${LEFT + length + 8}" y="${y}">${number(value)}</text>`,
      )
    }
    y += 8
  }
  const caption = 'Requests per second; longer is better. Each panel has its own scale.'
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" viewBox="0 0 ${WIDTH} ${y + 12}" role="img">`,
    `<title>${caption}</title>`,
    `<style>${STYLE}</style>`,
    `<rect class="paper" width="100%" height="100%" rx="6"/>`,
    `<text x="16" y="26">${caption}</text>`,
    ...parts,
    '</svg>\n',
  ].join('\n')
}
