import { expect } from 'chai'
import { decodeXml, failureOf, inputOf } from './support.js'

const XSI = 'http://www.w3.org/2001/XMLSchema-instance'

describe('reading XML', () => {
  it('takes the operation from the one child of <request>', () => {
    expect(decodeXml('<request v="1">\n <general-lock id="7"/>\n</request>')).to.deep.include({
      operation: 'general-lock',
      value: { id: '7' },
    })
  })

  const readings = {
    'no input': ['<op/>', {}],
    'no input, laid out': ['<op>\n</op>', {}],
    'text alone': ['<op>5</op>', '5'],
    'numbers and spaces untouched': ['<op a="007" b=" x "><c> 1e3 </c></op>', { a: '007', b: ' x ', c: ' 1e3 ' }],
    'nested and repeated': ['<op><a x="1"/><b/><a><y>2</y></a></op>', { a: [{ x: '1' }, { y: '2' }], b: '' }],
    'text beside attributes': ['<op><price in="CZK">5</price></op>', { price: { in: 'CZK', '#text': '5' } }],
    'references, once': ['<op a="&#382;&#x1F600;&amp;lt;&apos;&#0065;"/>', { a: "ž😀&lt;'A" }],
    'CDATA as it is': ['<op><a>x<![CDATA[<&amp;]]]]><![CDATA[>]]><![CDATA[]]>y</a></op>', { a: 'x<&amp;]]>y' }],
    'comments and instructions': [`<?a it's?><op><a>x<!-- "<b> -->y<?b "?>z</a></op><!---->`, { a: 'xyz' }],
    'line ends in text': ['<op><a>1\r\n2\r3&#13;\r<!---->\n</a></op>', { a: '1\n2\n3\r\n\n' }],
    'white space in attributes': ['<op a="1\r\n2\t3&#10;&#9;"/>', { a: '1 2 3\n\t' }],
    'markup in attributes': [`<op a='"/>' b = "'/"\t/>`, { a: '"/>', b: "'/" }],
    namespaces: ['<n:op xmlns="u" xmlns:n="v" n:n="1" xml:lang="cs"><n:b>2</n:b ></n:op>', { n: '1', b: '2' }],
    'schema attributes under any prefix': [
      `<op xmlns:i="${XSI}" i:schemaLocation="u v"><a i:type="Company" type="own"/><b i:nil=" TRUE "/></op>`,
      { a: { type: 'own' }, b: null },
    ],
    'the prefix xsi as data, where it names another namespace': [
      `<op xmlns:xsi="${XSI}"><a xmlns:xsi="urn:own" xsi:type="1" xsi:nil="true"/><b xsi:type="2"/></op>`,
      { a: { type: '1', nil: 'true' }, b: '' },
    ],
    'xsi:nil': [
      '<op><a xsi:nil="true"/><b i:nil="false">1</b><c nil="true"/></op>',
      { a: null, b: '1', c: { nil: 'true' } },
    ],
    'names in any script': ['<op částka="1"><名前>x</名前><𐐀/></op>', { částka: '1', 名前: 'x', 𐐀: '' }],
  }
  for (const [what, [element, value]] of Object.entries(readings)) {
    it(`reads ${what}`, () => expect(inputOf(element)).to.deep.equal(value))
  }

  it('knows the namespaces that <request> declares', () => {
    expect(decodeXml(`<request xmlns:s="${XSI}"><op s:type="A" a="1"/></request>`).value).to.deep.equal({ a: '1' })
  })

  it('finds fault with a mark of null that says neither yes nor no, or that has content', () => {
    const faultOf = (element) => decodeXml(`<request><op>${element}</op></request>`).fault
    expect(faultOf('<a xsi:nil="yes"/>')).to.include({ status: 400, message: 'In <a>, xsi:nil must be true or false.' })
    expect(faultOf('<a xsi:nil="True">1</a>').message).to.equal('<a> is marked nil, but is not empty.')
    expect(faultOf('<a xsi:nil="False">1</a>')).to.equal(undefined)
  })

  it('treats the names of Object.prototype as any others', () => {
    for (const name of [...Object.getOwnPropertyNames(Object.prototype), 'prototype']) {
      const forms = [
        [`<op ${name}="1"/>`, '1'],
        [`<op><${name}/></op>`, ''],
        [`<op><${name} a="1"></${name}></op>`, { a: '1' }],
      ]
      for (const [element, field] of forms) {
        const value = inputOf(element)
        expect(Object.entries(value)).to.deep.equal([[name, field]])
        expect(Object.getPrototypeOf(value)).to.equal(Object.prototype)
      }
      expect(decodeXml(`<request><${name}/></request>`).operation).to.equal(name)
    }
  })

  const refusals = [
    ['', 'line 1, column 1: expected an element'],
    ['{"id":7}', 'JSON needs the contentType application/json'],
    ['<request>\r\n  <op>\r\n</request>', 'line 3, column 1: expected </op>, found </request>'],
    ['<request><op/>', 'column 1: <request> is never closed'],
    ['<request><op/></request><request/>', 'column 25: nothing may follow'],
    ['<request><op/></request>junk', 'column 25: nothing may follow'],
    ['<!DOCTYPE r [<!ENTITY a "b">]><request><op/></request>', 'a DOCTYPE is not allowed'],
    ['<request><!DOCTYPE r><op/></request>', 'column 10: a DOCTYPE is not allowed'],
    ['<request><op a="\0"/></request>', 'column 17: the character U+0000'],
    ['<request><op a="&#0;"/></request>', '&#0; is not a character'],
    ['<request><op a="&#xD800;"/></request>', '&#xD800; is not a character'],
    ['<request><op a="&#x110000;"/></request>', '&#x110000; is not a character'],
    ['<request><op>&nbsp;</op></request>', '&nbsp; is not an entity'],
    ['<request><op>&constructor;</op></request>', '&constructor; is not an entity'],
    ['<request><op a="R&D"/></request>', 'column 18: a literal "&"'],
    ['<request><op a="1/></request>', 'the value of a holds a "<"'],
    ['<request><op a="1', 'the value of a is never closed'],
    ['<request><op>1 < 2</op></request>', 'write a literal "<" as &lt;'],
    ['<request><op a=1/></request>', 'the value of a in straight quotes, found "1"'],
    ['<request><op a/></request>', 'expected "=" after a'],
    ['<request><op a="1"b="2"/></request>', 'expected a space'],
    ['<request><op\u00A0a="1"/></request>', 'found U+00A0'],
    ['<request><op a="1" a="2"/></request>', 'column 20: the attribute a appears twice'],
    ['<request><op x:a="1" y:a="2"/></request>', 'the attribute a appears twice'],
    ['<request><op>]]></op></request>', '"]]>" must be written'],
    ['<request><op><![CDATA[x</op></request>', 'a CDATA section is never closed'],
    ['<![CDATA[x]]><request><op/></request>', '"<!" is out of place'],
    ['<request><!-- a -- b --><op/></request>', 'a comment may not hold "--"'],
    ['<request><?xml version="1.0"?><op/></request>', 'the XML declaration must come first'],
    ['<op/>', 'The root element must be <request>, not <op>'],
    ['<request/>', 'must hold one element, the operation, but holds 0'],
    ['<request><a/><a/></request>', 'but holds 2'],
    ['<request>x<a/></request>', 'but holds text'],
    ['<request><op>x<a/></op></request>', '<op> holds both text and elements'],
    ['<request><op a="1"><a>2</a></op></request>', '<op> has a both as an attribute and as an element'],
    ['<request><op><a xsi:nil="true">1</a></op></request>', '<a> is marked nil, but is not empty'],
  ]
  for (const [body, cause] of refusals) {
    it(`refuses ${JSON.stringify(body)}`, () => {
      expect(failureOf(() => decodeXml(body)))
        .to.match(/^400 /)
        .and.include(cause)
    })
  }

  it('quotes only the start of a long name', () => {
    expect(failureOf(() => decodeXml(`<${'a'.repeat(100_000)}>`))).to.have.length.below(150)
  })

  it('allows nesting up to the limit, and no further', () => {
    const nested = (depth) => `<request>${'<a>'.repeat(depth - 2)}<a/>${'</a>'.repeat(depth - 2)}</request>`
    expect(decodeXml(nested(500), undefined, 500).operation).to.equal('a')
    expect(failureOf(() => decodeXml(nested(65)))).to.match(/^413 .* more than 64 levels/)
    expect(failureOf(() => decodeXml('<a>'.repeat(300_000)))).to.match(/^413 /)
  })
})
