import { type Command, InvalidArgumentError } from 'commander'
import { connect, type RawRequest, type Reply, xmlRequest } from '../client/index.js'
import { json, xml } from '../codecs/index.js'
import { MOST_USER } from '../core/users.js'
import { isName } from '../client/request.js'
import { isXmlFile, readBytes } from '../replay/files.js'
import { duration, setting, whole } from '../core/settings.js'
import { describeError, SetupError } from '../core/setup-error.js'
import { flag } from './flag.js'
import { withSettings } from './setting-flags.js'
import { stopSignal } from './stop-signal.js'
import { printable, printableLines, printJson } from './table.js'
import { refuseUnusedSenderFlags, type SettingFlags } from './unused-flags.js'

interface Flags extends SettingFlags {
  file?: string
  id?: string
  ticket?: string
  onBehalfOf?: number
  timeout?: number
  oneWay?: boolean
  json?: boolean
}

const EXAMPLES = `
Examples:
  reprise send general-lock id=7 doc-type=invoice lock=true      fields, sent as XML
  reprise send general-lock '{"id": 7, "lock": true}'            JSON
  reprise send '<request><general-lock id="7"/></request>'       XML
  reprise send request.xml --id order-17                         run it twice to see a replay
  reprise send deposit < input.json`

export function define(command: Command): void {
  withSettings(command, 'amqpUrl', 'amqpLogin', 'amqpCaFile', 'queue', 'maxBodyBytes')
    .argument('[request]', 'an operation, an XML request or an .xml file; without it, XML on standard input')
    .argument('[input...]', "the operation's input: name=value pairs, or one JSON text")
    .option('-f, --file <file>', "an XML request, or the operation's JSON input; - is standard input")
    .option('--id <id>', 'the request id; the same id again gets the stored reply', requestId)
    .option('--ticket <ticket>', 'a one-time ticket')
    .option('--on-behalf-of <user>', 'the number of the user to act for', flag(whole(0, MOST_USER)))
    .option('--timeout <duration>', 'how long to wait for the reply (default 30s)', flag(duration))
    .option('--one-way', "ask for no reply, and wait only for the broker's confirm")
    .option('--json', 'print the id, status, headers and fields of the reply as JSON')
    .addHelpText('after', EXAMPLES)
    .action(send)
}

async function send(first: string | undefined, input: string[], flags: Flags): Promise<void> {
  refuseUnusedSenderFlags(flags)
  const request = await requestOf(first, input, flags.file)
  const most = setting('maxBodyBytes')
  if (request.content.length > most) throw new SetupError(`The request has over ${most} bytes (--max-body-bytes).`)
  const { id, ticket, onBehalfOf, timeout: timeoutMs = 30_000 } = flags
  const client = await connect({ timeoutMs })
  // The error after a Ctrl-C names the id, without which the request could not be resent safely.
  const options = { id, ticket, onBehalfOf, signal: stopSignal() }
  try {
    if (!flags.oneWay) return print(await client.request(request, options), flags)
    const sent = await client.sendRaw(request, options)
    if (flags.json) printJson({ id: sent })
    else console.error(printable(`confirmed, id ${sent}`))
  } finally {
    await client.close()
  }
}

function print(reply: Reply, flags: Flags): void {
  const { id, status, replayed, headers, body } = reply
  if (reply.outcome !== 'succeeded') process.exitCode = 1
  if (flags.json) return printJson({ id, status, replayed, headers, reply: reply.fields() })
  console.error(printable(`status ${status}${replayed ? ', replayed' : ''}, id ${id}`))
  console.log(process.stdout.isTTY ? printableLines(body) : body)
}

async function requestOf(first: string | undefined, input: string[], file: string | undefined): Promise<RawRequest> {
  const read = (path: string): Promise<Buffer> => readBytes(path, setting('maxBodyBytes'))
  const isText = first?.trimStart().startsWith('<')
  const isWhole = first !== undefined && (isText || first === '-' || isXmlFile(first))
  if (Number(isWhole) + Number(input.length > 0) + Number(file !== undefined) > 1) {
    throw new SetupError('Give the request in one way only: as arguments, or in a file. See "reprise send --help".')
  }
  if (first === undefined || isWhole) {
    if (isText) return xmlRequest(first!)
    const path = first ?? file
    const content = path === undefined && process.stdin.isTTY ? undefined : await read(path ?? '-')
    if (content?.length) return xmlRequest(content)
    throw new SetupError('There is no request to send. See "reprise send --help".')
  }
  const operation = first
  if (/^\s*[{[]/.test(operation)) throw new SetupError('Name the operation before its JSON input.')
  if (!isName(operation)) throw new SetupError("An operation's name must have 1 to 255 bytes.")
  const asJson = (content: Buffer): RawRequest => ({ content, contentType: json.contentType, type: operation })
  const [only = '', ...others] = input
  if (others.length === 0 && /^\s*[{["]/.test(only)) return asJson(Buffer.from(only))
  const path = file ?? (others.length === 0 && (only === '-' || (!only && !process.stdin.isTTY)) ? '-' : undefined)
  if (path !== undefined) return asJson(await read(path))
  return fromPairs(operation, input)
}

// As XML, where every value is text and the handler's schema says which are numbers.
function fromPairs(operation: string, pairs: string[]): RawRequest {
  const fields = new Map<string, string>()
  for (const pair of pairs) {
    const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? []
    if (!name) throw new SetupError(`"${pair}" is neither name=value nor JSON. For a file, use --file.`)
    if (fields.has(name)) throw new SetupError(`"${name}" is given twice. Send a list as JSON.`)
    fields.set(name, value)
  }
  try {
    return xmlRequest(xml.encodeRequest(operation, Object.fromEntries(fields)))
  } catch (error) {
    throw new SetupError(`${describeError(error)} Send it as JSON instead.`)
  }
}

function requestId(value: string): string {
  if (isName(value)) return value
  throw new InvalidArgumentError('Give 1 to 255 bytes of text.')
}
