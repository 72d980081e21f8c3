const exact = new Intl.NumberFormat('en', { maximumFractionDigits: 0 })
const small = new Intl.NumberFormat('en', { maximumSignificantDigits: 2 })
const short = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 })
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' })
const hour = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' })

export const number = (value) => (value == null ? '–' : (value < 10 ? small : exact).format(value))
export const compact = (value) => short.format(value)
export const time = (iso) => moment.format(new Date(iso))
export const clock = (seconds) => hour.format(seconds * 1000)

/** A user's number, with its logins if it has any. */
export const user = (id, logins) => (logins ? `${logins} (${id})` : String(id))
