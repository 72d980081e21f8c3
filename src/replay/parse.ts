import type { StandardSchemaV1 } from '@standard-schema/spec'
import { z } from 'zod'
import { isName, xmlRequest } from '../client/request.js'
import { codecFor, type Decoded, json } from '../codecs/index.js'
import { fingerprint } from '../codecs/fingerprint.js'
import { checkJson, parseQuoting, type Span } from '../codecs/json/check.js'
import { SetupError } from '../core/setup-error.js'

const NAME = 'must be text of 1 to 255 bytes, without NUL'
const USER = "must be a user's number"
const text = z.union([z.string(), z.int().transform(String)], 'must be text or an integer')
const user = z.union(
  [
    z.int().min(0, USER),
    z
      .string()
      .regex(/^\d{1,15}$/, USER)
      .transform(Number),
  ],
  USER,
)

// Strict, for a misspelt "onBehalfOf" or "id" would otherwise run the line as another request.
const schema = z.strictObject({
  operation: z.string().refine(isName, NAME).nullish(),
  input: z.unknown().optional(),
  xml: z.string().nullish(),
  id: text.refine(isName, NAME).nullish(),
  key: text.nullish(),
  onBehalfOf: user.nullish(),
  ticket: z.string().max(1000).nullish(),
  // The rest is what a journal adds.
  time: z.iso.datetime().optional(),
  sender: z.string().min(1).optional(),
  senderId: user.optional(),
  replayed: z.boolean().optional(),
  status: z.int().min(200).max(499).optional(),
  timestamp: z.number().optional(),
  headers: z.record(z.string(), z.unknown()).optional(),
  contentType: z.string().refine(isName, NAME).optional(),
  base64: z.base64().optional(),
})

/** What a line says beside its body. */
export type Fields = z.output<typeof schema>

/** A request, read from a line or an XML file. */
export interface Parsed extends Decoded {
  readonly operation: string
  readonly content: Buffer
  readonly contentType: string
  readonly fields: Fields
}

/** Reads one JSON line. @throws Error that says what is wrong with it. */
export function parseLine(line: string, maxDepth: number): Parsed {
  if (line.includes('\uFFFD')) throw new Error('The line is not valid UTF-8. Save the file as UTF-8.')
  if (line.startsWith('<')) throw new Error('The line is not JSON. A file of XML must have a name that ends in .xml.')
  if (line.startsWith('[')) throw new SetupError(`Give one object per line, not a list: jq -c '.[]' converts it.`)
  const members = new Map<string, Span>()
  let longNumbers: Span[]
  try {
    longNumbers = checkJson(line, maxDepth + 1, members)
  } catch (error) {
    throw new Error((error as Error).message.replace('line 1, ', ''))
  }
  // A journal's timestamp and headers were doubles when it was written.
  const { data: fields, error } = schema.safeParse(parseQuoting(line, members.has('time') ? [] : longNumbers))
  if (error) throw new Error(error.issues.map(describeIssue).join('; '))
  const { operation, input, xml, base64, contentType } = fields
  if (Number(input !== undefined) + Number(xml != null) + Number(base64 !== undefined) > 1) {
    throw new Error('Give "input" or "xml", not both.')
  }
  if (base64 !== undefined) return parseBody(Buffer.from(base64, 'base64'), contentType, fields, maxDepth)
  if (xml != null) return parseBody(Buffer.from(xml), contentType ?? xmlRequest('').contentType, fields, maxDepth)
  if (!operation) throw new Error('Give "operation" with "input", or "xml".')
  // The input goes on as it is written, so that no number changes on the way.
  const span = members.get('input')
  const content = Buffer.from(span ? line.slice(...span).trimStart() : '{}')
  if (longNumbers.length > 0) return parseBody(content, json.contentType, fields, maxDepth)
  // Without long numbers it is parsed already, which saves a third of the time.
  const value = span ? input : {}
  const decoded = { value, fingerprint: fingerprint('json', value), fault: undefined }
  return { operation, content, contentType: json.contentType, fields, ...decoded }
}

/** Reads a body as a worker would. @throws Error that says what is wrong with it. */
export function parseBody(content: Buffer, contentType: string | undefined, fields: Fields, maxDepth: number): Parsed {
  const codec = codecFor(contentType)
  const decoded = codec.decode(content, contentType, maxDepth)
  // A journal's request was accepted in its day, so a stored reply may still answer it.
  if (decoded.fault && fields.time === undefined) throw decoded.fault
  const operation = decoded.operation ?? fields.operation
  if (!operation) throw new Error('Give "operation".')
  if (fields.operation && fields.operation !== operation) {
    throw new Error(`"operation" is "${fields.operation}", but the XML asks for "${operation}".`)
  }
  return { ...decoded, operation, content, contentType: contentType ?? codec.contentType, fields }
}

/** A schema's complaint, with the field that it is about. */
export function describeIssue({ path = [], message }: StandardSchemaV1.Issue): string {
  const steps = path.map((step) => String(typeof step === 'object' ? step.key : step))
  return steps.length > 0 ? `"${steps.join('.')}": ${message}` : message
}
