import type { DataSource, DataSourceOptions } from 'typeorm'
import type { Handlers } from '../core/handler.js'
import { checkOptions } from '../core/check-options.js'
import { APP_OPTIONS } from '../core/app.js'
import { SERVE_OPTIONS, type ServeOptions } from '../worker/options.js'

/** An app, as `serve` takes it. What configures only a worker, such as `queues`, is accepted and has no part in a test. */
export interface TestAppOptions<H extends Handlers> extends Omit<ServeOptions, 'dataSource' | 'handlers'> {
  handlers: H
  /**
   * A DataSource or its options, for the entities, migrations and subscribers. Its address is never used. The tables
   * come from the migrations, or else from the entities.
   */
  dataSource?: DataSource | Promise<DataSource> | Partial<DataSourceOptions>
}

/** The options that a test uses, out of those of `serve`. @throws TypeError for one that `serve` would refuse. */
export function testedOptions<H extends Handlers>(where: string, given: TestAppOptions<H>): TestAppOptions<H> {
  if (!given?.handlers) throw new TypeError(`${where}: the option "handlers" is required`)
  checkOptions(where, given, SERVE_OPTIONS)
  const used = Object.entries(given).filter(([name]) => Object.hasOwn(APP_OPTIONS, name))
  return { ...Object.fromEntries(used), handlers: given.handlers }
}
