/** A piece of SQL text. Comments and white space give none. */
export interface Token {
  /** `word` is a keyword or a name, `text` anything in single or dollar quotes, and `sign` any other character. */
  readonly kind: 'word' | 'text' | 'parameter' | 'sign'
  /** A word in lower case, a text without its quotes, or a parameter's number. */
  readonly value: string
}

/** The start of a comment or of something quoted; a word, so that a `$` or an `e` inside it starts nothing; or a sign. */
const START =
  /(--|\/\*)|(e?'|"|\$(?:[a-z_\x80-\uffff][\w\x80-\uffff]*)?\$)|([a-z_\x80-\uffff][\w$\x80-\uffff]*)|\$(\d+)|\S/gi
/** In an E'…' string: an escape, a doubled quote, its continuation on another line, or its end. */
const ESCAPED = /\\[^]|''|'[ \t]*[\r\n]\s*'|'/g

/** Splits SQL text as PostgreSQL does, as far as is needed to tell keywords from what is quoted. */
export function tokensOf(sql: string): Token[] {
  const tokens: Token[] = []
  START.lastIndex = 0
  for (let match; (match = START.exec(sql));) {
    const [sign, comment, quote, word, parameter] = match
    const from = START.lastIndex
    if (comment ?? quote) START.lastIndex = endOf(sign, sql, from)
    if (quote) {
      const value = sql.slice(from, START.lastIndex - (quote.startsWith('$') ? quote.length : 1))
      tokens.push({ kind: quote === '"' ? 'word' : 'text', value })
    } else if (word) tokens.push({ kind: 'word', value: word.toLowerCase() })
    else if (parameter) tokens.push({ kind: 'parameter', value: parameter })
    else if (!comment) tokens.push({ kind: 'sign', value: sign })
  }
  return tokens
}

/** Where the comment or quotation that `opener` began ends. */
function endOf(opener: string, sql: string, from: number): number {
  if (opener.startsWith('$')) {
    const at = sql.indexOf(opener, from)
    return at < 0 ? sql.length : at + opener.length
  }
  const marks = { '--': /[\r\n]/g, '/*': /\/\*|\*\//g, "'": /'/g, '"': /"/g }[opener] ?? ESCAPED
  marks.lastIndex = from
  for (let depth = 1, match; (match = marks.exec(sql));) {
    if (match[0] === '/*') depth++
    else if ((match[0] === '*/' || match[0].length === 1) && --depth === 0) return marks.lastIndex
  }
  return sql.length
}
