import { Scanner } from '../scanner.js'
import { characterAt, excerpt } from '../text.js'
import { forbidden, namePattern, referenced } from './syntax.js'

const qualifiedName = new RegExp(`${namePattern}(?::${namePattern})?`, 'uy')
const reference = /&#?\w+;/y
const untilMarkup = { content: /[^<&\]]*/y, '"': /[^<&"]*/y, "'": /[^<&']*/y }
const setting = (name: string, value: string) => `[ \t\n]+${name}[ \t\n]*=[ \t\n]*(?:"${value}"|'${value}')`
const declaration = new RegExp(
  `<\\?xml${setting('version', '1\\.\\d+')}(?:${setting('encoding', '[A-Za-z][\\w.-]*')})?` +
    `(?:${setting('standalone', '(?:yes|no)')})?[ \t\n]*\\?>`,
  'y',
)

/**
 * Checks that a document is well-formed, which fast-xml-parser does not: it reads on past unclosed tags, second roots
 * and unknown entities.
 * @returns The root element, without the comments and processing instructions (where a quote misleads that parser).
 * @throws Failure 400, or 413 past `maxDepth` levels of elements.
 */
export const checkXml = (text: string, maxDepth: number): string =>
  new XmlCheck('XML', text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text, maxDepth).document()

class XmlCheck extends Scanner {
  /** The root element up to `keptUntil`, less what was skipped. */
  private kept = ''
  private keptUntil = 0

  document(): string {
    const { text } = this
    const bad = text.search(forbidden)
    if (bad >= 0) throw this.invalid(`the character ${characterAt(text, bad)} is not allowed`, bad)
    this.next()
    this.match(declaration)
    while (this.next() === '<' && this.skipRemark());
    if (text[this.at] !== '<') throw this.expected('an element (JSON needs the contentType application/json)')
    this.kept = ''
    this.keptUntil = this.at
    this.element(1)
    const root = this.kept + text.slice(this.keptUntil, this.at)
    while (this.next() === '<' && this.skipRemark());
    if (this.at < text.length) throw this.invalid('nothing may follow the root element')
    return root
  }

  private element(depth: number): void {
    this.checkDepth(depth)
    const { text } = this
    const start = this.at++
    const name = this.name('an element name (write a literal "<" as &lt;)')
    if (this.attributes() === 'closed') return
    for (;;) {
      this.characters(untilMarkup.content)
      if (this.at === text.length) throw this.invalid(`<${excerpt(name)}> is never closed`, start)
      if (text.startsWith('</', this.at)) break
      if (text.startsWith(']]>', this.at)) throw this.invalid('"]]>" must be written as ]]&gt;')
      if (text[this.at] === ']') this.at++
      else if (text.startsWith('<![CDATA[', this.at)) this.skipPast(']]>', 'a CDATA section', this.at)
      else if (!this.skipRemark()) this.element(depth + 1)
    }
    const end = this.at
    this.at += 2
    const closed = this.name('an element name')
    if (closed !== name) throw this.invalid(`expected </${excerpt(name)}>, found </${excerpt(closed)}>`, end)
    if (!this.take('>')) throw this.expected('">"')
  }

  /** Reads to the end of a start tag. */
  private attributes(): 'open' | 'closed' {
    let seen: Set<string> | undefined
    for (;;) {
      const previous = this.at
      if (this.take('>')) return 'open'
      if (this.text.startsWith('/>', this.at)) {
        this.at += 2
        return 'closed'
      }
      const start = this.at
      if (start === previous) throw this.expected('a space, ">" or "/>"')
      const name = this.name('an attribute, ">" or "/>"')
      if (seen?.has(name)) throw this.invalid(`the attribute ${excerpt(name)} appears twice`, start)
      seen = (seen ?? new Set<string>()).add(name)
      this.attributeValue(name, start)
    }
  }

  private attributeValue(name: string, start: number): void {
    if (!this.take('=')) throw this.expected(`"=" after ${excerpt(name)}`)
    const quote = this.next()
    if (quote !== '"' && quote !== "'") throw this.expected(`the value of ${excerpt(name)} in straight quotes`)
    this.at++
    this.characters(untilMarkup[quote])
    if (this.take(quote)) return
    if (this.at === this.text.length) throw this.invalid(`the value of ${excerpt(name)} is never closed`, start)
    throw this.invalid(`the value of ${excerpt(name)} holds a "<"; close its quotes, or write &lt;`)
  }

  /** Moves past ordinary characters and references. */
  private characters(ordinary: RegExp): void {
    while (this.match(ordinary) && this.text[this.at] === '&') {
      const start = this.at
      if (!this.match(reference)) throw this.invalid('a literal "&" must be written as &amp;')
      const name = this.text.slice(start + 1, this.at - 1)
      if (referenced(name) !== undefined) continue
      throw this.invalid(`&${excerpt(name)}; is not ${name[0] === '#' ? 'a character' : 'an entity'} of XML`, start)
    }
  }

  /** Moves past a comment or processing instruction, if one starts at this "<". */
  private skipRemark(): boolean {
    const { text, at: start } = this
    if (text[start + 1] === '?') {
      this.at += 2
      if (this.name('a name after "<?"').toLowerCase() === 'xml') {
        throw this.invalid('the XML declaration must come first and read like <?xml version="1.0"?>', start)
      }
      if (!this.match(/[ \t\n]|(?=\?>)/y)) throw this.expected('a space or "?>"')
      this.skipPast('?>', 'a processing instruction', start)
    } else if (text[start + 1] !== '!') {
      return false
    } else if (this.match(/<!--/y)) {
      this.skipPast('--', 'a comment', start)
      if (!this.match(/>/y)) throw this.invalid('a comment may not hold "--"', this.at - 2)
    } else {
      throw this.invalid(this.match(/<!DOCTYPE/iy) ? 'a DOCTYPE is not allowed' : '"<!" is out of place', start)
    }
    this.kept += text.slice(this.keptUntil, start)
    this.keptUntil = this.at
    return true
  }

  private skipPast(end: string, what: string, start: number): void {
    const index = this.text.indexOf(end, this.at)
    if (index < 0) throw this.invalid(`${what} is never closed`, start)
    this.at = index + end.length
  }

  private name(what: string): string {
    const start = this.at
    if (!this.match(qualifiedName)) throw this.expected(what)
    return this.text.slice(start, this.at)
  }
}
