import { booleanIn } from './scalars.js'
import { attributeText, localName } from './syntax.js'

/** An element's attributes as written, by qualified name. */
export type Attributes = Record<string, string>

/** What an attribute with a prefix is: data, a fact about the document, or a valid or invalid mark of null. */
export type Role = 'data' | 'markup' | 'nil' | 'not nil' | 'invalid nil'

/** @param scopes The attributes of the element and of those around it, outermost first. */
export type Roles = (name: string, value: string, scopes: readonly Attributes[]) => Role

const schemaInstance = 'http://www.w3.org/2001/XMLSchema-instance'

/** The attributes of the `xml` and `xsi` namespaces are no data. */
export const roleOf: Roles = (name, value, scopes) => {
  const prefix = name.slice(0, name.indexOf(':'))
  if (prefix === 'xml') return 'markup'
  const isNil = localName(name) === 'nil'
  const declaration = `xmlns:${prefix}`
  const namespace = scopes.findLast((scope) => declaration in scope)?.[declaration]
  // Handwritten XML often leaves the declaration out.
  const isInstance = namespace === undefined ? prefix === 'xsi' || isNil : attributeText(namespace) === schemaInstance
  if (!isInstance) return 'data'
  if (!isNil) return 'markup'
  const nil = booleanIn(value)
  return nil === undefined ? 'invalid nil' : nil ? 'nil' : 'not nil'
}

/** The roles by which fingerprints are taken. Those are stored, so this never changes. */
export const fingerprintRoleOf: Roles = (name, value) =>
  !name.endsWith(':nil') ? 'data' : value === 'true' || value === '1' ? 'nil' : 'not nil'
