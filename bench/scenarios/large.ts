import { HEAP_FLAG } from '../../src/cli/heap.js'
import { ok } from 'node:assert'
import type { Entrant } from '../entrant.js'
import { backlog, runBacklog } from '../measure/backlog.js'
import { median } from '../measure/statistics.js'
import type { Round, Scenario } from '../scenario.js'
import { freeLocks, takeLock } from '../workloads/locks.js'
import { times, type Workload } from '../workloads/workload.js'
import { handTuned, reprise, variant } from './contenders.js'

const scaled = ({ stage }: Entrant, count: number): number => Math.ceil(count * stage.scale)

/** Half the keys have lost their bodies, 30% are due to lose them, and the rest are recent. Indexes are built last. */
async function seed(entrant: Entrant): Promise<void> {
  const [keys, locks] = [scaled(entrant, 10_000_000), scaled(entrant, 1_000_000)]
  const indexes = await entrant.sql<{ undo: string; redo: string }>(`
    SELECT coalesce('ALTER TABLE reprise_data.replies DROP CONSTRAINT ' || conname, 'DROP INDEX ' || indexrelid::regclass) AS undo,
      coalesce('ALTER TABLE reprise_data.replies ADD ' || pg_get_constraintdef(c.oid), pg_get_indexdef(indexrelid)) AS redo
    FROM pg_index LEFT JOIN pg_constraint c ON conindid = indexrelid WHERE indrelid = 'reprise_data.replies'::regclass`)
  await runBacklog(entrant, freeLocks, 1)
  await entrant.sql('CREATE TEMPORARY TABLE model AS SELECT * FROM reprise_data.replies')
  await entrant.empty()
  await entrant.sql(`SET maintenance_work_mem = '1GB'; ${indexes.map(({ undo }) => undo).join(';')}`)
  await entrant.sql(`
    INSERT INTO reprise_data.replies (request_id, operation, sender, user_id, status, fingerprint, headers, body, processed_at)
    SELECT md5(n::text)::uuid, operation, sender, user_id, status, fingerprint,
      CASE WHEN n > ${keys * 0.5} THEN headers END, CASE WHEN n > ${keys * 0.5} THEN body END,
      now() - interval '35 days' * (1 - n::float8 / ${keys})
    FROM model, LATERAL (SELECT generate_series(1, ${keys}) AS n) numbers;
    INSERT INTO reprise_data.locks (id, doc_type, user_id, holder, fence, expires_at)
    SELECT n * ${Math.floor(2 ** 32 / locks) * 2}::bigint, 'invoice', 1, '', 0, now() + interval '1 day'
    FROM generate_series(1, ${locks}) n;
    ${indexes.map(({ redo }) => redo).join(';')}`)
  await entrant.sql('VACUUM ANALYZE reprise_data.replies, reprise_data.locks')
  if (entrant.stage.servers.postgres) await entrant.sql('CHECKPOINT')
}

/** Long enough for the purge, which starts half a second after the worker. */
const LARGE_SECONDS = 4

async function onLargeTables(entrant: Entrant): Promise<Round> {
  if (entrant.contender.label === 'empty') return backlog(freeLocks, LARGE_SECONDS)(entrant)
  await seed(entrant)
  let taken = 0
  const moreLocks: Workload = (count, drain) => drain(times(count, () => takeLock(taken++)))
  const round = await backlog(moreLocks, LARGE_SECONDS)(entrant)
  // The purge goes from the oldest body on, and the seeded times are evenly spaced.
  const purgedSoFar = async (): Promise<number> => {
    const [oldest] = await entrant.sql(
      `SELECT extract(epoch FROM min(processed_at)) AS at FROM reprise_data.replies WHERE body IS NOT NULL`,
    )
    return (Number(oldest!.at) / (35 * 86_400)) * scaled(entrant, 10_000_000)
  }
  return async () => {
    const before = await purgedSoFar()
    const sample = await round()
    const purged = Math.round((await purgedSoFar()) - before)
    ok(purged > 0 || entrant.stage.scale < 1, 'The purge must be running')
    return { ...sample, purged }
  }
}

const underBacklog =
  (entrant: Entrant): Round =>
  async () => {
    const worker = entrant.workers[0]!
    const sizes: number[] = []
    const sampler = setInterval(
      () =>
        void (
          entrant.isServing &&
          worker.call('usage').then(
            ({ rssMb }) => sizes.push(rssMb),
            () => {},
          )
        ),
      100,
    )
    const sample = await runBacklog(entrant, freeLocks, scaled(entrant, 1_000_000)).finally(() =>
      clearInterval(sampler),
    )
    const quarter = (n: number): number => median(sizes.slice((sizes.length * (n - 1)) / 4, (sizes.length * n) / 4))
    return {
      ...sample,
      value: (await worker.call('usage')).peakMb,
      rate: sample.value,
      growth: quarter(4) / quarter(2),
    }
  }

const stored =
  (entrant: Entrant): Round =>
  async () => {
    const count = scaled(entrant, 20_000)
    await runBacklog(entrant, freeLocks, count)
    const [table] = entrant.tables
    const bytesEach = async (): Promise<number> =>
      Number((await entrant.sql(`SELECT pg_total_relation_size('${table}') AS size`))[0]!.size) / count
    const value = await bytesEach()
    if (entrant.contender !== reprise) return { value }
    await entrant.sql(`UPDATE ${table} SET body = NULL, headers = NULL`)
    await entrant.sql(`VACUUM FULL ${table}`)
    return { value, keyBytes: await bytesEach() }
  }

/** With the heap flag that `reprise worker` sets, and `serve()` leaves to the app. */
const asCommand = variant('reprise-worker', { nodeFlags: [HEAP_FLAG] })

export const large: Scenario[] = [
  {
    name: 'storage',
    title: 'Bytes stored per general-lock request, with indexes',
    unit: 'bytes',
    contenders: [reprise, handTuned],
    targets: [],
    tunedAs: 'general-lock',
    rounds: 1,
    prepare: async (entrant) => stored(entrant),
  },
  {
    name: 'large-tables',
    title: 'Ten million stored keys and a million locks, purge running',
    unit: 'requests/s',
    contenders: [variant('large'), variant('empty')],
    targets: [{ of: 'large', against: 'empty', least: 0.8 }],
    prepare: onLargeTables,
  },
  {
    name: 'memory',
    title: 'Peak memory of a worker under a backlog of a million',
    unit: 'MB',
    contenders: [reprise, asCommand],
    // Flat, here: the last quarter's median is at most a tenth above the second's.
    targets: [
      { of: asCommand.label, most: 300 },
      { of: 'reprise', most: 300 },
      { of: 'reprise', figure: 'growth', most: 1.1 },
    ],
    rounds: 1,
    prepare: async (entrant) => underBacklog(entrant),
  },
]
