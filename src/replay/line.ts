/** What a journal knows of a request's first run. */
export interface Recorded {
  time: string
  login: string
  sender: number
  status: number
  /** The line is a resend's, and not that of the run that committed. */
  replayed?: boolean | undefined
  /** The message's own, in seconds. */
  timestamp: number | undefined
  fingerprint: string
}

/** One request of a batch, checked and ready to run. */
export interface Line {
  file: string
  /** From 1. An XML file is its own line 1. */
  number: number
  id: string
  operation: string
  /** Lines with equal keys run in order. Without one, nothing is known of what the line touches. */
  key: string | undefined
  contentType: string
  content: Buffer
  onBehalfOf: number | undefined
  ticket: string | undefined
  headers: Record<string, unknown> | undefined
  recorded: Recorded | undefined
}

/** A line's place, as editors and terminals read it. */
export const placeOf = ({ file, number }: Pick<Line, 'file' | 'number'>): string => `${file}:${number}`
