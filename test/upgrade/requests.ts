// What make.ts sends. A change here takes effect in the next sample, and leaves the existing ones as they are.
const XSI = 'http://www.w3.org/2001/XMLSchema-instance'

export const xml = (operation, root = `xmlns:xsi="${XSI}"`) => ({ body: `<request ${root}>${operation}</request>` })

export const json = (input, type = 'record') => ({
  body: typeof input === 'string' ? input : JSON.stringify(input),
  type,
  contentType: 'application/json',
})

const inLatin1 = (text) => Buffer.from(text, 'latin1')
/** "Žluťoučký" in windows-1250. */
const CZECH = '\x8Elu\x9Dou\xE8k\xFD'
const LINES = '<line sku="a" count="1"/><line><sku>b</sku><count>2</count></line>'

/** Requests whose replies are stored, by id. They go into the journal too. */
export const ANSWERED = {
  'xml-plain': xml('<record note="007"><memo>  kept  </memo></record>'),
  'xml-escapes': xml('<record note="a&#10;b\tc &amp; &#x1F600;"><!-- no --><memo><![CDATA[<i>]]>\r\n</memo></record>'),
  'xml-xsi-type': xml('<record xsi:type="Company" note="type"><party xsi:type="Person">Eva</party></record>'),
  'xml-xsi-type-alone': xml('<record note="type alone"><party xsi:type="Person"/></record>'),
  'xml-schema-location': xml('<record xsi:schemaLocation="urn:notes notes.xsd" note="location"/>'),
  'xml-no-namespace-location': xml('<record xsi:noNamespaceSchemaLocation="notes.xsd" note="location"/>'),
  'xml-root-attributes': xml('<record note="root"/>', `xmlns:xsi="${XSI}" xsi:schemaLocation="urn:a b" version="2"`),
  'xml-lang': xml('<record xml:lang="cs" note="lang"><title xml:lang="en" xml:space="preserve"> A </title></record>'),
  'xml-nil-true': xml('<record note="nil"><memo xsi:nil="true"/></record>'),
  'xml-nil-capital': xml('<record note="nil"><memo xsi:nil="True"/></record>'),
  'xml-nil-one': xml('<record note="nil"><memo xsi:nil="1"/></record>'),
  'xml-nil-false': xml('<record note="nil"><memo xsi:nil="false">there</memo></record>'),
  'xml-nil-and-type': xml('<record note="nil"><memo xsi:type="string" xsi:nil="true"/></record>'),
  'xml-other-prefix': xml('<record i:type="Company" note="i"><memo i:nil="true"/></record>', `xmlns:i="${XSI}"`),
  'xml-undeclared-prefix': xml('<record xsi:type="Company" note="bare"><memo xsi:nil="true"/></record>', ''),
  'xml-foreign-prefix': xml(
    '<n:record n:note="foreign" n:type="own"><other n:nil="true"/></n:record>',
    'xmlns:n="urn:n"',
  ),
  'xml-wrapped-list': xml(`<record note="two"><lines>${LINES}</lines></record>`),
  'xml-wrapped-list-of-one': xml('<record note="one"><lines><line sku="a" count="1"/></lines></record>'),
  'xml-wrapped-list-of-none': xml('<record note="none"><lines/></record>'),
  'xml-repeated': xml('<record note="prices"><prices>1.50</prices><x/><prices>1e3</prices></record>'),
  'xml-windows-1250': {
    body: inLatin1(`<?xml version="1.0" encoding="windows-1250"?><request><record note="${CZECH}"/></request>`),
  },
  'xml-charset': {
    body: inLatin1(`<request><record note="${CZECH}"/></request>`),
    contentType: 'text/xml; charset=windows-1250',
  },
  'xml-utf-16': { body: Buffer.from('\uFEFF<request><record note="Žluťoučký"/></request>', 'utf16le') },
  'xml-headers': xml('<record note="headers"/>'),
  'xml-refused': xml('<record note="refused" trouble="refuse"/>'),
  'json-plain': json('{ "note": "\\u017e\\n😀", "z": [true, null, {}], "10": 1, "9": 2, "__proto__": {"a": 1} }'),
  'json-decimals': json(
    '{"note":"decimals","prices":[0.30000000000000004,1234567.123456789,19.9900000000000000000,1.0,1e21,1E-7,-0.0]}',
  ),
  'json-numbers-as-text': json({ note: '9007199254740993', memo: '24.989999999999998' }),
  'json-utf-16': { ...json(''), body: Buffer.from('\uFEFF{"note":"Žluťoučký"}', 'utf16le') },
  'json-headers': json({ note: 'headers' }),
  'json-refused': json({ note: 'refused', trouble: 'refuse' }),
  'json-publishes': json({ note: 'sent', toQueue: 'events' }),
  "id with ž, ' and \\": json({ note: 'odd id' }),
  'automatic-user': { ...json({ note: 'bob', toQueue: 'events' }), userId: 'bob' },
  'on-behalf-of': {
    ...json({ note: 'for 42', toQueue: 'events' }),
    userId: 'gateway',
    headers: { 'on-behalf-of': 42 },
  },
  'no-right': { ...xml('<admin-unlock id="1" doc-type="invoice"/>'), userId: 'bob' },
  'lock-for-ever': xml('<general-lock id="1" doc-type="invoice" lock="true"/>'),
  'lock-with-holder': xml('<general-lock id="9223372036854775807" lock="true" holder="night" timeout="3600"/>'),
  'lock-expired': xml('<general-lock id="3" lock="true" timeout="1"/>'),
  'lock-denied': { ...xml('<general-lock id="1" doc-type="invoice" lock="true"/>'), userId: 'bob' },
  'lock-to-free': json({ id: 4, lock: true }, 'general-lock'),
  'lock-freed': json({ id: 4, lock: false }, 'general-lock'),
  'lock-to-force': { ...xml('<general-lock id="5" lock="true"/>'), userId: 'bob' },
  'lock-forced': { ...xml('<admin-unlock id="5"/>'), userId: 'admin' },
}

/** One-way requests that a worker parks at once, by id. */
export const TO_PARK = {
  'parked-odd-bytes': {
    body: Buffer.from([0x3c, 0, 0xff, 0xfe, 0x5c, 0x27, 0x0a]),
    headers: { bytes: Buffer.from([0, 0xff]), nul: 'a\0b', nested: { list: [1, 'two'] } },
  },
  'parked-unknown-operation': json({}, 'nonesuch'),
  'parked-refused': xml('<record xsi:type="Company" note="refused" trouble="refuse"/>'),
  'parked-failed': {
    ...json({ note: 'failed', trouble: 'throw' }),
    userId: 'gateway',
    headers: { 'on-behalf-of': 42 },
  },
  'parks-unroutable': json({ note: 'unroutable', toQueue: 'absent' }),
  'parks-undeliverable': json({ note: 'undeliverable', toExchange: 'exchange' }),
}

/** All but one have derived ids. The last is refused at first. */
export const BATCH = [
  { operation: 'record', input: { note: 'equal' } },
  { operation: 'record', input: { note: 'equal' } },
  { operation: 'record', input: { note: 'equal' }, onBehalfOf: 42 },
  { operation: 'record', input: { note: 'equal' }, ticket: 'unchecked' },
  { operation: 'record', input: { note: 'decimals', prices: [0.30000000000000004, 1e21], toQueue: 'events' } },
  { operation: 'record', input: { note: 'own id' }, id: 'batch-own-id' },
  { operation: 'general-lock', input: { id: 6, lock: true } },
  ...['xsi-type', 'schema-location', 'lang', 'nil-true', 'nil-capital', 'other-prefix', 'wrapped-list'].map((name) => ({
    xml: ANSWERED[`xml-${name}`].body,
  })),
  { operation: 'record', input: { note: 'second attempt', trouble: 'refuse' } },
]
