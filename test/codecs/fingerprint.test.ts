import { createHash } from 'node:crypto'
import { expect } from 'chai'
import { decodeJson, decodeXml } from './support.js'

const ofXml = (element) => decodeXml(`<request>${element}</request>`).fingerprint
const ofJson = (body) => decodeJson(body).fingerprint

describe('fingerprints', () => {
  // Databases hold these. If one changes, resends of earlier requests get id-reused.
  it('never change', () => {
    expect(ofXml('<general-lock id="7" doc-type="invoice" lock="true" timeout="60"/>')).to.equal(
      '7YEArLLzVz99KlDKrwIZi9',
    )
    expect(ofJson('{"id":"7","doc-type":"invoice","lock":"true","timeout":60}')).to.equal('38484ycq-xygKkRNL5QwAV')
    const digest = (text) => createHash('sha256').update(text).digest('base64url').slice(0, 22)
    expect(ofJson('{"b":[1.0,null,true],"9":"ž\\n","10":{},"B":1e21}')).to.equal(
      digest('json:{"10":{},"9":"ž\\n","B":1e+21,"b":[1,null,true]}'),
    )
    expect(ofXml('<op><b c="1">x</b><b/><a xsi:nil="true"/></op>')).to.equal(
      digest('xml:{"a":null,"b":[{"#text":"x","c":"1"},""]}'),
    )
  })

  it('stay as 0.1.0 stored them, where a body is now read otherwise', () => {
    const stored = [
      ['XoXOwsM5VENeZHYs1G3dHo', '<op xsi:type="Company" xsi:schemaLocation="urn:a a.xsd"/>'],
      ['rusq-Qb-BJtMdv76smFH5S', '<op><a xml:lang="cs">x</a></op>'],
      ['QIGOY9A_O4UBVAKO8XSVm3', '<op><a xsi:nil="True"/></op>'],
      ['rmvzTH103UF45nk87eMrfz', '<op><a xsi:nil="yes">x</a></op>'],
      ['HYkjKEHvAvoOs423X9Gfy8', '<op xmlns:n="urn:n"><a n:nil="true"/></op>'],
      ['WTy0vg_vAQ-nzZf0RDupok', '<op><lines><line sku="a"/><line sku="b"/></lines></op>'],
      ['4M0bdKO4BmrolE5zPo4rdq', '{"id":9007199254740992,"big":100000000000000000000}'],
    ]
    for (const [print, body] of stored) expect(body[0] === '<' ? ofXml(body) : ofJson(body), body).to.equal(print)
  })

  it('tell apart the bodies that 0.1.0 refused', () => {
    const ids = ['9007199254740992', '9007199254740993', '9007199254740995'].map(ofJson)
    const types = ['a', 'b'].map((type) => ofXml(`<op xsi:type="Company" type="${type}"/>`))
    expect(new Set([...ids, ...types]).size).to.equal(5)
    expect(ofJson('24.989999999999998')).to.equal(ofJson('24.99'))
  })

  it('ignore spacing, quoting, comments and the order of attributes or keys', () => {
    expect(ofXml(`\n<op b='&#50;'  a="1">\r\n <!-- c --><d/><c><![CDATA[x]]></c></op>`)).to.equal(
      ofXml('<op a="1" b="2"><c>x</c><d></d></op>'),
    )
    expect(ofJson('{ "b": {"y":1, "x":"\\u0061"},\n"a": 1e1 }')).to.equal(ofJson('{"a":10,"b":{"x":"a","y":1}}'))
  })

  it('differ with the format, a value, a type or the order of a list', () => {
    const elements = ['<op/>', '<op a=""/>', '<op a="1"/>', '<op a="1 "/>', '<op __proto__="1"/>']
    const bodies = ['{}', '[]', '{"a":"1"}', '{"a":1}', '{"a":[1]}', '{"a":null}', '["a","b"]', '["b","a"]', '["a,b"]']
    const lists = ['<op><a>1</a><a>2</a></op>', '<op><a>2</a><a>1</a></op>']
    const all = [...elements.map(ofXml), ...lists.map(ofXml), ...bodies.map(ofJson)]
    expect(new Set(all).size).to.equal(all.length)
  })
})
