import { describeError, SetupError } from '../../core/setup-error.js'

/** A `problem` stops workers or breaks a guarantee. A `warning` may, depending on use. A `note` is what cannot be seen. */
export type Level = 'ok' | 'note' | 'warning' | 'problem'

/** The result of one check. */
export interface Finding {
  level: Level
  message: string
  /** What to do. Every finding but `ok` has one. */
  remedy?: string
}

const withRemedy =
  (level: Level) =>
  (message: string, remedy: string): Finding => ({ level, message, remedy })

export const ok = (message: string): Finding => ({ level: 'ok', message })
export const note = withRemedy('note')
export const warning = withRemedy('warning')
export const problem = withRemedy('problem')

/** A SetupError says what is wrong in its first sentence, and what to do in the rest. */
export function failure(error: unknown): Finding {
  const text = describeError(error)
  const [, message, remedy] = (error instanceof SetupError && /^(.*?\.) ([A-Z].*)$/s.exec(text)) || []
  return problem(message ?? text, remedy ?? 'Put that right, and run "reprise doctor" again.')
}

/** The findings, or that all is well if there are none. */
export const orElse = (findings: Finding[], allIsWell: string): Finding[] =>
  findings.length > 0 ? findings : [ok(allIsWell)]
