import { excerpt } from './text.js'

const decimal = /^[+-]?(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/

/** Whether text spells a decimal number, of whatever size. */
export const isDecimal = (text: string): boolean => decimal.test(text)

/** One spelling for each magnitude: the significant digits and their exponent. */
function normalised(text: string): string {
  const [, whole = '', fraction = '', exponent = '0'] = decimal.exec(text)!
  const digits = whole + fraction
  const start = digits.search(/[1-9]/)
  if (start < 0) return '0'
  let end = digits.length
  while (digits[end - 1] === '0') end--
  return `${digits.slice(start, end)}e${Number(exponent) + whole.length - start}`
}

/** As many as `toExponential` gives. */
const mostDecimals = 100

/** Whether normalised text is what a double prints as, to as many digits as the text has: C's `%.17g`, for example. */
function isPrintOf(spelled: string, value: number): boolean {
  const decimals = spelled.indexOf('e') - 1
  if (decimals < 0 || decimals >= mostDecimals) return false
  if (spelled === normalised(value.toExponential(decimals))) return true
  // JavaScript rounds an exact half up, and C to the even digit.
  const [digits, exponent] = Math.abs(value).toExponential(mostDecimals).split('e') as [string, string]
  const kept = digits.slice(0, decimals + 2)
  return (
    /[02468]$/.test(kept) && /^50*$/.test(digits.slice(kept.length)) && spelled === normalised(`${kept}e${exponent}`)
  )
}

/**
 * The number that decimal text spells, or undefined if a double would round it. A number is exact when the double
 * prints as the same decimal again, at its shortest or at greater length: so 0.1 is, and so is 0.10000000000000001.
 * A long integer must print the same and also be that very integer in binary: it may well be an id.
 */
export function exactNumber(text: string): number | undefined {
  const value = Number(text)
  const hasExponent = text.includes('e') || text.includes('E')
  // Every decimal of up to 15 digits survives.
  if (text.length <= 15 && !hasExponent) return value
  if (!Number.isFinite(value)) return undefined
  const spelled = normalised(text)
  const isShortest = spelled === normalised(String(value))
  const exact =
    !hasExponent && Math.abs(value) > Number.MAX_SAFE_INTEGER
      ? isShortest && spelled === normalised(String(BigInt(value)))
      : isShortest || isPrintOf(spelled, value)
  return exact ? value : undefined
}

/**
 * Whether a JSON number is kept as text: a double would round it, or it is an integer past 2^53. Some of those a double
 * holds, but an id's type must not depend on its last digits.
 */
export const isLongNumber = (text: string): boolean =>
  exactNumber(text) === undefined || (text.length > 15 && /^-?\d+$/.test(text) && !Number.isSafeInteger(Number(text)))

/** What a caller is told of a number that is too long for a field of type number. */
export const inexactMessage = (text: string): string => `The number ${excerpt(text)} cannot be held exactly`
