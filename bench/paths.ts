import { resolve } from 'node:path'

/** A path in the checkout. */
export const inCheckout = (...path: string[]): string => resolve(import.meta.dirname, '..', ...path)

/** A path in the ignored folder of the benchmark's results, logs and compiled programs. */
export const inOutput = (...path: string[]): string => inCheckout('.reprise/bench', ...path)

/** The built `reprise` command. */
export const CLI = inCheckout('dist/src/cli/main.js')
