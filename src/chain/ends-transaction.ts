const MENTION = /\b(?:commit|rollback|end|abort|prepare)\b/i
/** The start of a comment or of something quoted; or a word, so that a `$` or an `e` inside it starts nothing. */
const TOKEN = /--|\/\*|e?'|"|\$(?:[a-z_\x80-\uffff][\w\x80-\uffff]*)?\$|[a-z_\x80-\uffff][\w$\x80-\uffff]*|;/gi
/** In an E'…' string: an escape, a doubled quote, its continuation on another line, or its end. */
const ESCAPED = /\\[^]|''|'[ \t]*[\r\n]\s*'|'/g
const ENDING = /^(?:commit|end|abort|prepare transaction|rollback(?! (?:work |transaction )?to ))\b/

/** Whether any statement in an SQL text would end the transaction. A rollback to a savepoint does not. */
export function endsTransaction(text: string): boolean {
  if (!MENTION.test(text)) return false
  let words = ''
  TOKEN.lastIndex = 0
  for (let match; (match = TOKEN.exec(text));) {
    const [token] = match
    if (token === ';') {
      if (ENDING.test(words)) return true
      words = ''
    } else if (/^(?:--|\/\*|e?'|"|\$)/i.test(token)) TOKEN.lastIndex = endOf(token, text, TOKEN.lastIndex)
    else if (words.length < 40) words += `${token.toLowerCase()} `
  }
  return ENDING.test(words)
}

/** Where the comment or quotation that `opener` began ends. */
function endOf(opener: string, text: string, from: number): number {
  if (opener.startsWith('$')) {
    const at = text.indexOf(opener, from)
    return at < 0 ? text.length : at + opener.length
  }
  const marks = { '--': /[\r\n]/g, '/*': /\/\*|\*\//g, "'": /'/g, '"': /"/g }[opener] ?? ESCAPED
  marks.lastIndex = from
  for (let depth = 1, match; (match = marks.exec(text));) {
    if (match[0] === '/*') depth++
    else if ((match[0] === '*/' || match[0].length === 1) && --depth === 0) return marks.lastIndex
  }
  return text.length
}
