import { type Demand, wholeNumber } from './check-options.js'

/** Logins that nobody has numbered get their numbers from here up. */
export const FIRST_AUTOMATIC_USER = 2_000_000_000

/** The highest number of a user: the header `on-behalf-of` has up to 15 digits. */
export const MOST_USER = 10 ** 15 - 1

export const isUser: Demand = ["a user's number", wholeNumber(0, MOST_USER)[1]]
