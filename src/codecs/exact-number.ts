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

/**
 * The number that decimal text spells, or undefined if a double would round it. A number is exact when it prints as
 * the same decimal again, so 0.1 is. A long integer must also be that very integer in binary: it may well be an id.
 */
export function exactNumber(text: string): number | undefined {
  const value = Number(text)
  const hasExponent = text.includes('e') || text.includes('E')
  // Every decimal of up to 15 digits survives.
  if (text.length <= 15 && !hasExponent) return value
  if (!Number.isFinite(value)) return undefined
  const spelled = normalised(text)
  if (spelled !== normalised(String(value))) return undefined
  const longInteger = !hasExponent && Math.abs(value) > Number.MAX_SAFE_INTEGER
  return longInteger && spelled !== normalised(String(BigInt(value))) ? undefined : value
}
