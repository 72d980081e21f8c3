import { expect } from 'chai'
import { codecFor, xmlText } from '../../src/codecs/index.js'
import { decodeJson, decodeXml, failureOf } from './support.js'

describe('choosing a format', () => {
  it('is JSON for application/json and +json', () => {
    for (const type of ['application/json', 'Application/JSON ; charset=utf-8', 'application/vnd.a+json;v=1']) {
      expect(codecFor(type).format, type).to.equal('json')
    }
  })

  it('is XML for anything else', () => {
    for (const type of [undefined, '', 'text/xml', 'text/json', 'application/jsonl', 'text/plain; a=b+json']) {
      expect(codecFor(type).format, type).to.equal('xml')
    }
  })
})

describe('encodings', () => {
  const request = '<request><op a="š€"/></request>'
  const declared = (encoding) => `<?xml version="1.0" encoding="${encoding}"?>\r\n${request}\r\n`
  const windows = (text) => Buffer.from(text.replace('š€', '\x9A\x80'), 'latin1')
  const utf16 = (text) => Buffer.from(text, 'utf16le')

  const bodies = {
    'a UTF-8 BOM': [`\uFEFF${declared('UTF-8')}`],
    'UTF-16LE': [utf16(`\uFEFF${request}`)],
    'UTF-16BE': [utf16(`\uFEFF${declared('UTF-16')}`).swap16()],
    'UTF-16 without a BOM': [utf16(declared('UTF-16'))],
    'UTF-8 that declares UTF-16, as a .NET StringWriter does': [declared('utf-16')],
    'windows-1250': [windows(declared('windows-1250'))],
    'windows-1252': [windows(declared('windows-1252'))],
    'a declaration after blank lines': [windows(`\r\n\r\n${declared('windows-1250')}`)],
    'a charset': [windows(request), 'text/xml; Charset="windows-1250"'],
    'a charset over a declaration': [declared('windows-1250'), 'text/xml;charset=utf-8'],
    'a BOM over a charset': [`\uFEFF${request}`, 'text/xml; charset=windows-1250'],
  }
  for (const [what, [body, contentType]] of Object.entries(bodies)) {
    it(`reads ${what}`, () => expect(decodeXml(body, contentType)).to.deep.equal(decodeXml(request)))
  }

  it('reads JSON by its BOM or charset', () => {
    expect(decodeJson('\uFEFF"š€"').value).to.equal('š€')
    expect(decodeJson(utf16('\uFEFF"š€"')).value).to.equal('š€')
    expect(decodeJson(windows('"š€"'), 'application/json; charset=windows-1250').value).to.equal('š€')
  })

  it('takes no encoding from the data', () => {
    const meta = '<meta charset="latin1"/>'
    for (const text of [`<request>${meta}š</request>`, `<?xml version="1.0"?>${meta}š`, '"<meta charset=latin1>š"']) {
      expect(xmlText(Buffer.from(text))).to.equal(text)
    }
  })

  it('does not guess at an encoding that is unknown, or that is said to be ASCII', () => {
    expect(decodeXml(declared('cp852')).fault).to.include({ status: 400 })
    expect(decodeJson('"š"', 'application/json; charset=cp852').fault.message).to.include('cp852 is not known')
    expect(failureOf(() => decodeXml(windows(declared('cp852'))))).to.match(/^400 The encoding cp852 is not known/)
    expect(decodeXml(declared('US-ASCII')).fault.message).to.include('not valid US-ASCII')
  })

  it('needs no known encoding for plain ASCII, or beside a known one', () => {
    expect(decodeJson('"s"', 'application/json; charset=cp852')).to.deep.equal(decodeJson('"s"'))
    expect(decodeXml(declared('utf-8'), 'text/xml; charset=binary')).to.deep.equal(decodeXml(request))
  })

  it('refuses bytes that are not of the encoding', () => {
    expect(failureOf(() => decodeXml(windows(request)))).to.match(/^400 The body is not valid UTF-8/)
    expect(failureOf(() => decodeJson(windows('"š€"')))).to.match(/^400 The body is not valid UTF-8/)
    expect(failureOf(() => decodeXml(declared('iso-2022-kr')))).to.match(/^400 /)
  })
})
