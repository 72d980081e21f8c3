/** Milliseconds to wait before retry number `attempt` (from 1): doubling up to `most`, less a random part of up to half. */
export const backoff = (attempt: number, first: number, most: number): number =>
  Math.min(most, first * 2 ** (attempt - 1)) * (1 - Math.random() / 2)
