import { type Token, tokensOf } from './sql-tokens.js'

/**
 * What SQL text does that reaches past its transaction.
 * - `ends`: it commits or rolls back. A rollback to a savepoint does not.
 * - `setting`: it changes a setting of the connection, which later requests would see.
 * - `leftover`: it may leave something on the connection, such as a session's advisory lock.
 */
export type Effect = 'ends' | 'setting' | 'leftover'

/** One statement that reads or writes rows, and needs no closer look unless it has one of the words below. */
const ORDINARY = /^\s*(?:select|insert|update|delete|with)\b[^;]*(?:;\s*)?$/i
const NOTABLE = /set_config|advisory_lock/i

// These match a statement's outline: its words and signs, each followed by a space.
const ENDS = /^(?:commit|end|abort|prepare transaction|rollback(?! (?:work |transaction )?to )) /
const SETS = /^set (?!(?:local|transaction|constraints) (?![.=]))/
const LEAVES =
  /^(?:listen|prepare|deallocate|reset|execute) |^declare .* with hold for | pg_(?:try_)?advisory_lock(?:_shared)? \( /

const STATEMENT_ENDS = [';']
/** In a DO block, a statement also starts after these. */
const BLOCK_STATEMENT_ENDS = [';', 'begin', 'then', 'else', 'loop']

/** The gravest effect of any statement in the text. What a stored function does cannot be seen. */
export function effectOf(sql: string, values: readonly unknown[] = []): Effect | undefined {
  if (ORDINARY.test(sql) && !NOTABLE.test(sql)) return undefined
  const statements = split(tokensOf(sql), STATEMENT_ENDS)
  if (statements.some((tokens) => ENDS.test(outline(tokens)))) return 'ends'
  const all = [...statements, ...statements.flatMap(blockOf)]
  if (all.some((tokens) => SETS.test(outline(tokens)) || configuresSession(tokens, values))) return 'setting'
  return all.some((tokens) => LEAVES.test(outline(tokens))) ? 'leftover' : undefined
}

const outline = (tokens: readonly Token[]): string =>
  tokens.map(({ kind, value }) => (kind === 'text' ? "' " : `${value} `)).join('')

function split(tokens: readonly Token[], separators: readonly string[]): Token[][] {
  const statements: Token[][] = [[]]
  for (const token of tokens) {
    if (token.kind !== 'text' && separators.includes(token.value)) statements.push([])
    else statements.at(-1)!.push(token)
  }
  return statements
}

/** The statements inside a DO block. */
const blockOf = (tokens: readonly Token[]): Token[][] =>
  tokens[0]?.value === 'do'
    ? tokens.flatMap(({ kind, value }) => (kind === 'text' ? split(tokensOf(value), BLOCK_STATEMENT_ENDS) : []))
    : []

/** Whether a statement calls `set_config` with a last argument, `is_local`, that is not plainly true. */
function configuresSession(tokens: readonly Token[], values: readonly unknown[]): boolean {
  return tokens.some(({ kind, value }, at) => {
    if (kind !== 'word' || value !== 'set_config' || tokens[at + 1]?.value !== '(') return false
    const isLocal = lastArgument(tokens, at + 2)
    const given = isLocal?.kind === 'parameter' ? values[Number(isLocal.value) - 1] : isLocal?.value
    return given !== true && !(typeof given === 'string' && /^(?:t|true|on|1)$/i.test(given))
  })
}

/** The first token of the last argument, in the list that starts at `from`. */
function lastArgument(tokens: readonly Token[], from: number): Token | undefined {
  let last = from
  for (let at = from, depth = 1; depth > 0 && at < tokens.length; at++) {
    const { kind, value } = tokens[at]!
    if (kind !== 'sign') continue
    if ('(['.includes(value)) depth++
    else if (')]'.includes(value)) depth--
    else if (value === ',' && depth === 1) last = at + 1
  }
  return tokens[last]
}
