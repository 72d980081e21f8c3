/** Logins that nobody has numbered get their numbers from here up. */
export const FIRST_AUTOMATIC_USER = 2_000_000_000
