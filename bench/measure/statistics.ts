/** The least of the values that this share of them does not exceed. */
export const quantile = (values: readonly number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(values.length * share) - 1)] ?? NaN

export function median(values: readonly number[]): number {
  const above = values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN
  return (quantile(values, 0.5) + above) / 2
}

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0)
