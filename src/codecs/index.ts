import type { Codec } from './codec.js'
import { json } from './json/index.js'
import { xml } from './xml/index.js'

export type { Codec, Decoded } from './codec.js'
export { json, toJson } from './json/index.js'
export { xmlText } from './text.js'
export { xml }

const jsonType = /^\s*(?:application\/|[^;]*\+)json\s*(?:;|$)/i

/** JSON for `application/json` and `*+json`, in any letter case and with any parameters. XML for all else. */
export const codecFor = (contentType: string | undefined): Codec =>
  contentType !== undefined && jsonType.test(contentType) ? json : xml
