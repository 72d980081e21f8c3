import type { Scenario } from '../scenario.js'
import type { Results } from './results.js'
import { figureRows, remarks, type Row, shareRows, targetRows } from './rows.js'

function table(rows: Row[]): string {
  const head = Object.keys(rows[0] ?? {})
  const lines = [head, head.map(() => '---'), ...rows.map((row) => head.map((name) => row[name]))]
  return lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n')
}

/** The targets, each scenario's figures, and what they were measured on. */
export function markdown(scenarios: Scenario[], results: Results): string {
  const measured = scenarios.flatMap((scenario) => {
    const result = results[scenario.name]
    return result ? [{ scenario, result }] : []
  })
  const targets = measured.flatMap(({ scenario }) =>
    targetRows(scenario, results).map((row, index) => ({ Work: index === 0 ? scenario.title : '', ...row })),
  )
  const settings = new Set(
    measured.map(({ result }) => table(Object.entries(result.setting).map(([Part, Used]) => ({ Part, Used })))),
  )
  const figures = measured.flatMap(({ scenario, result }) => [
    `### ${scenario.title}`,
    `\`npm run bench -- ${scenario.name}\`. ${remarks(result)}`,
    table(figureRows(scenario, result)),
    ...result.entries.flatMap(({ label, profile }) =>
      profile ? table(shareRows(`Where the time of ${label} goes`, profile.packages)) : [],
    ),
  ])
  const note = 'Columns in µs are CPU time per request.'
  return `${['## Targets', table(targets), '## Figures', note, ...figures, '## Measured on', ...settings].join('\n\n')}\n`
}
