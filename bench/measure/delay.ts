import pg from 'pg'
import { Child } from '../child.js'
import type { commands } from '../programs/delay-proxy.js'
import { now } from '../programs/expose.js'
import { median } from './statistics.js'

const ROUND_TRIP_MS = 2

/** A slow network to the database. */
export interface Delay {
  proxy: Child<typeof commands>
  /** The URL of a database, through the proxy. */
  through(url: string): string
  /** What it adds to the median `SELECT 1`, on an idle machine. */
  addedMs: number
}

async function roundTripMs(url: string): Promise<number> {
  const client = new pg.Client(url)
  await client.connect()
  const times: number[] = []
  while (times.length < 150) {
    const started = now()
    await client.query('SELECT 1')
    times.push(now() - started)
  }
  await client.end()
  return median(times)
}

/** Starts the proxy, and takes the time that forwarding itself needs off its hold. */
export async function startDelay(databaseUrl: string): Promise<Delay> {
  const proxy = await Child.start<typeof commands>('delay-proxy', { DATABASE_URL: databaseUrl })
  const host = `127.0.0.1:${await proxy.call('port')}`
  const through = (url: string): string => Object.assign(new URL(url), { host }).href
  const directMs = await roundTripMs(databaseUrl)
  const addedWith = async (holdMs: number): Promise<number> => {
    await proxy.call('hold', holdMs)
    return (await roundTripMs(through(databaseUrl))) - directMs
  }
  const excessMs = (await addedWith(ROUND_TRIP_MS)) - ROUND_TRIP_MS
  return { proxy, through, addedMs: await addedWith(ROUND_TRIP_MS - excessMs) }
}
