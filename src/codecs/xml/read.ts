import { createRequire } from 'node:module'
import type * as FastXmlParser from 'fast-xml-parser'
import { badRequest } from '../../core/failure.js'
import type { Decoded } from '../codec.js'
import { getField, setField, type Fields } from '../fields.js'
import { fingerprint } from '../fingerprint.js'
import { excerpt } from '../text.js'
import { type Attributes, fingerprintRoleOf, roleOf, type Roles } from './attributes.js'
import { checkXml } from './check.js'
import { attributeText, isBlank, isXmlns, localName, resolve, textKey } from './syntax.js'
import { markWrapper } from './wrapper.js'

// The package's one-file CommonJS build loads in a fifth of the time of its modules.
const { XMLParser } = createRequire(import.meta.url)('fast-xml-parser') as typeof FastXmlParser

const disguisePrefix = '#:'

/** The parser refuses or renames `constructor` and its like. Under a prefix they pass, and prefixes are dropped. */
const disguise = (name: string) => (name in Object.prototype || name === 'prototype' ? disguisePrefix + name : name)

const cdataKey = '#cdata'
const attributesKey = ':@'

const parser = new XMLParser({
  preserveOrder: true,
  ignoreAttributes: false,
  attributeNamePrefix: '',
  textNodeName: textKey,
  cdataPropName: cdataKey,
  transformTagName: disguise,
  transformAttributeName: disguise,
  trimValues: false,
  parseTagValue: false,
  // References are resolved below, after white space is normalised: `&#10;` is data where a line break is not.
  processEntities: false,
  // Unused, but without it the parser builds an entity table for every document.
  entityDecoder: {
    decode: (text) => text,
    reset() {},
    setXmlVersion() {},
    addInputEntities() {},
    setExternalEntities() {},
  },
  jPath: false,
  maxNestedTags: Infinity,
})

/** The parser's node: its first key is its name, and holds its children or its text. */
type Node = Record<string, Node[]> & { [textKey]?: string; [attributesKey]?: Attributes }

const nameOf = (node: Node) => Object.keys(node)[0]!
const tag = (name: string) => `<${excerpt(localName(name))}>`

/** Reads the element within the root as plain data. */
class Content {
  readonly value: unknown
  /** The first thing that plain data cannot hold. */
  fault: string | undefined
  /** Whether an attribute had another role than it has for the fingerprint. */
  differs = false
  private readonly scopes: Attributes[]

  constructor(
    node: Node,
    rootAttributes: Attributes | undefined,
    private readonly roles: Roles,
  ) {
    this.scopes = rootAttributes ? [rootAttributes] : []
    const value = this.element(node, nameOf(node))
    this.value = typeof value === 'string' && isBlank(value) ? {} : value
  }

  /** An element as a string if it holds only text, else as an object of its attributes and children. */
  private element(node: Node, name: string): unknown {
    const attributes = node[attributesKey]
    if (attributes) this.scopes.push(attributes)
    let fields = attributes && this.attributes(attributes, name)

    let text = ''
    let hasText = false
    let children: Map<string, unknown[]> | undefined
    for (const child of node[name]!) {
      const childName = nameOf(child)
      if (childName === textKey) {
        text += resolve(child[textKey]!)
        hasText ||= !isBlank(child[textKey]!)
      } else if (childName === cdataKey) {
        text += child[cdataKey]![0]![textKey]!
        hasText = true
      } else {
        const key = localName(childName)
        const value = this.element(child, childName)
        const siblings = (children ??= new Map()).get(key)
        if (siblings) siblings.push(value)
        else children.set(key, [value])
      }
    }
    if (attributes) this.scopes.pop()

    if (fields === null && (hasText || children)) this.fault ??= `${tag(name)} is marked nil, but is not empty.`
    if (fields === null) return null
    if (!fields && !children) return text
    fields ??= children!.size === 1 ? markWrapper({}) : {}
    // No object could say where among the elements the text stood.
    if (hasText && children) this.fault ??= `${tag(name)} holds both text and elements. Escape markup in text.`
    if (hasText) fields[textKey] = text
    for (const [key, values] of children ?? []) {
      if (getField(fields, key) !== undefined) {
        this.fault ??= `${tag(name)} has ${excerpt(key)} both as an attribute and as an element.`
      }
      setField(fields, key, values.length === 1 ? values[0] : values)
    }
    return fields
  }

  /** The attributes that are data, if any are, or null if one marks the element as nil. */
  private attributes(attributes: Attributes, element: string): Fields | null | undefined {
    let fields: Fields | undefined
    let nil = false
    let prefixed = false
    for (const name in attributes) {
      if (isXmlns(name)) continue
      const value = attributeText(attributes[name]!)
      const key = localName(name)
      if (key !== name && !name.startsWith(disguisePrefix)) {
        prefixed = true
        const role = this.roles(name, value, this.scopes)
        this.differs ||= role !== fingerprintRoleOf(name, value, this.scopes)
        if (role === 'invalid nil') this.fault ??= `In ${tag(element)}, ${excerpt(name)} must be true or false.`
        nil ||= role === 'nil'
        if (role !== 'data') continue
      }
      if (prefixed && fields && Object.hasOwn(fields, key)) {
        this.fault ??= `In ${tag(element)}, the attribute ${excerpt(key)} appears twice once prefixes are dropped.`
      }
      setField((fields ??= {}), key, value)
    }
    return nil ? null : fields
  }
}

/** The one element within the root. */
function payloadOf(text: string, root: 'request' | 'response', maxDepth: number): [Node, Attributes | undefined] {
  const [node] = parser.parse(checkXml(text, maxDepth)) as [Node]
  const rootName = nameOf(node)
  if (localName(rootName) !== root) throw badRequest(`The root element must be <${root}>, not ${tag(rootName)}.`)
  const content = node[rootName]!.filter((child) => !isBlank(child[textKey] ?? 'element'))
  const names = content.map(nameOf)
  const hasText = names.includes(textKey) || names.includes(cdataKey)
  if (hasText || names.length !== 1) {
    throw badRequest(`<${root}> must hold one element, the operation, but holds ${hasText ? 'text' : names.length}.`)
  }
  return [content[0]!, node[attributesKey]]
}

/** @throws Failure 400, or 413 past `maxDepth` levels of elements. */
export function readRequest(text: string, maxDepth: number): Decoded {
  const [node, rootAttributes] = payloadOf(text, 'request', maxDepth)
  const operation = localName(nameOf(node))
  const content = new Content(node, rootAttributes, roleOf)
  const stored = content.differs ? new Content(node, rootAttributes, fingerprintRoleOf) : content
  const { value } = content
  const fault = content.fault === undefined ? undefined : badRequest(content.fault)
  if (stored.fault === undefined) return { operation, value, fingerprint: fingerprint('xml', stored.value), fault }
  if (fault) throw fault
  // Only namespaces tell its names apart, as with xsi:type beside type.
  return { operation, value, fingerprint: fingerprint('xml with namespaces', value), fault }
}

/** The name and value of the one element within `<response>`. @throws Failure as for a request. */
export function readResponse(text: string, maxDepth: number): { name: string; value: unknown } {
  const [node, rootAttributes] = payloadOf(text, 'response', maxDepth)
  const { value, fault } = new Content(node, rootAttributes, roleOf)
  if (fault !== undefined) throw badRequest(fault)
  return { name: localName(nameOf(node)), value }
}
