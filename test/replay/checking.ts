import { headerNames } from '../../src/core/headers.js'
import { check } from '../../src/replay/check.js'
import { Spool } from '../../src/replay/spool.js'

const RULES = {
  batch: 'b',
  headerNames: headerNames(),
  handlers: {},
  trustsKey: () => false,
  maxBodyBytes: 1000,
  maxDepth: 64,
}

/** Runs a replay's checking pass alone. */
export async function checkPaths(paths, rules = {}) {
  const spool = new Spool()
  const warnings = []
  try {
    await check(paths, { ...RULES, ...rules }, spool, (warning) => warnings.push(warning))
    return { lines: [...spool], warnings }
  } catch (error) {
    return { error: error.message, warnings }
  } finally {
    spool.close()
  }
}
