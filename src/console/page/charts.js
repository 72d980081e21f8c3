import { element, muted } from './dom.js'
import { clock, compact, number } from './format.js'
import uPlot from './uPlot.esm.js'

const HEIGHT = 132

const total = (lists) =>
  lists[0].map((_, step) => (lists[0][step] === null ? null : lists.reduce((sum, list) => sum + list[step], 0)))

/** Each line is `[label, colour, values(overview)]`. A chart's figure is the sum of its lines. */
const CHARTS = [
  ['Throughput', 'requests/s', [['all', 'accent', ({ rates }) => total(Object.values(rates))]]],
  ['Replays', 'stored replies/s', [['replayed', 'good', ({ rates }) => rates.replayed]]],
  [
    'Errors',
    'replies/s',
    [
      ['4xx', 'warn', ({ rates }) => rates.refused],
      ['500', 'bad', ({ rates }) => rates.failed],
      ['503', 'other', ({ rates }) => rates.unavailable],
    ],
  ],
  ['Backlog', 'in the queues', [['queued', 'other', ({ queued }) => queued]]],
]

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim()
const axis = { stroke: () => colour('muted'), ticks: { show: false }, font: '11px Inter, system-ui, sans-serif' }

function createChart([title, unit, lines]) {
  const figure = element('strong', {}, '–')
  const caption = muted(unit)
  const keys =
    lines.length > 1 ? lines.map(([label, tone]) => element('span', { className: `key ${tone}` }, label)) : []
  const card = element(
    'section',
    { ariaLabel: title },
    element('div', { className: 'bar' }, element('h2', {}, title), ...keys),
    element('div', { className: 'figure' }, figure, caption),
  )
  document.querySelector('#charts').append(card)

  // The figure is the latest one, or the one under the pointer.
  function showFigure({ cursor: { idx }, data: [times, ...values] }) {
    if (!times?.length) return
    figure.textContent = number(total(values).at(idx ?? -1))
    caption.textContent = idx == null ? unit : `at ${clock(times[idx])}`
  }

  const options = {
    width: card.clientWidth,
    height: HEIGHT,
    padding: [10, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, sync: { key: 'time' } },
    scales: { y: { range: (_, least, most) => uPlot.rangeNum(0, Math.max(most, 1), 0.1, true) } },
    axes: [
      { ...axis, size: 28, space: 80, grid: { show: false }, values: (_, times) => times.map(clock) },
      {
        ...axis,
        size: 48,
        space: 26,
        grid: { stroke: () => colour('line'), width: 1 },
        values: (_, all) => all.map(compact),
      },
    ],
    series: [
      {},
      ...lines.map(([label, tone]) => ({
        label,
        width: 1.5,
        stroke: () => colour(tone),
        fill: () => `${colour(tone)}1f`,
        points: { show: false },
      })),
    ],
    hooks: { setCursor: [showFigure], setData: [showFigure] },
  }
  const plot = new uPlot(options, [[], ...lines.map(() => [])], card)
  new ResizeObserver(() => plot.setSize({ width: card.clientWidth, height: HEIGHT })).observe(card)
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => plot.redraw())
  return (overview) => plot.setData([overview.times, ...lines.map(([, , values]) => values(overview))])
}

const charts = CHARTS.map(createChart)

export const showCharts = (overview) => charts.forEach((draw) => draw(overview))
