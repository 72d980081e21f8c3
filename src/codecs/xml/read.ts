import { createRequire } from 'node:module'
import type * as FastXmlParser from 'fast-xml-parser'
import { badRequest } from '../../chain/failure.js'
import { getField, setField, type Fields } from '../fields.js'
import { excerpt } from '../text.js'
import { checkXml } from './check.js'
import { isBlank, isXmlns, localName, referenced, textKey } from './syntax.js'

// The package's one-file CommonJS build loads in a fifth of the time of its modules.
const { XMLParser } = createRequire(import.meta.url)('fast-xml-parser') as typeof FastXmlParser

/** The parser refuses or renames `constructor` and its like. Under a prefix they pass, and prefixes are dropped. */
const disguise = (name: string) => (name in Object.prototype || name === 'prototype' ? `#:${name}` : name)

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
type Node = Record<string, Node[]> & { [textKey]?: string; [attributesKey]?: Record<string, string> }

const nameOf = (node: Node) => Object.keys(node)[0]!
const tag = (name: string) => `<${excerpt(localName(name))}>`

const resolve = (raw: string) =>
  raw.includes('&') ? raw.replace(/&([^;]+);/g, (_, name: string) => referenced(name)!) : raw

/** An element as a string if it holds only text, else as an object of its attributes and children. */
function valueOf(node: Node, name: string): unknown {
  let fields: Fields | undefined
  let nil = false
  const attributes = node[attributesKey]
  for (const key in attributes) {
    if (isXmlns(key)) continue
    const value = resolve(attributes[key]!.replace(/[\t\n]/g, ' '))
    if (key.endsWith(':nil')) nil = value === 'true' || value === '1'
    else setField((fields ??= {}), localName(key), value)
  }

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
      const value = valueOf(child, childName)
      const siblings = (children ??= new Map()).get(key)
      if (siblings) siblings.push(value)
      else children.set(key, [value])
    }
  }

  if (nil && (hasText || children)) throw badRequest(`${tag(name)} is marked nil, but is not empty.`)
  if (nil) return null
  if (!fields && !children) return text
  fields ??= {}
  // No object could say where among the elements the text stood.
  if (hasText && children) throw badRequest(`${tag(name)} holds both text and elements. Escape markup in text.`)
  if (hasText) fields[textKey] = text
  for (const [key, values] of children ?? []) {
    if (getField(fields, key) !== undefined) {
      throw badRequest(`${tag(name)} has ${excerpt(key)} both as an attribute and as an element.`)
    }
    setField(fields, key, values.length === 1 ? values[0] : values)
  }
  return fields
}

/**
 * The name and value of the one element within the root.
 * @throws Failure 400, or 413 past `maxDepth` levels of elements.
 */
export function readXml(
  text: string,
  root: 'request' | 'response',
  maxDepth: number,
): { name: string; value: unknown } {
  const [node] = parser.parse(checkXml(text, maxDepth)) as [Node]
  const rootName = nameOf(node)
  if (localName(rootName) !== root) throw badRequest(`The root element must be <${root}>, not ${tag(rootName)}.`)
  const content = node[rootName]!.filter((child) => !isBlank(child[textKey] ?? 'element'))
  const names = content.map(nameOf)
  const hasText = names.includes(textKey) || names.includes(cdataKey)
  if (hasText || names.length !== 1) {
    throw badRequest(`<${root}> must hold one element, the operation, but holds ${hasText ? 'text' : names.length}.`)
  }
  const name = names[0]!
  const value = valueOf(content[0]!, name)
  return { name: localName(name), value: typeof value === 'string' && isBlank(value) ? {} : value }
}
