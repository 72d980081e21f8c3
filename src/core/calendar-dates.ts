// pg reads a DATE as midnight in the process's time zone. Written as an instant, that is the day before anywhere east
// of Greenwich. Handlers get the same Date as from plain pg, and replies and messages write it as the day that it was.

/** The time of each Date that was read from a DATE. */
const days = new WeakMap<Date, number>()

/** Notes that a value, or each item of a list, was read from a DATE. */
export function markCalendarDates(value: unknown): void {
  if (Array.isArray(value)) return value.forEach(markCalendarDates)
  // An app's own type parser may have made it another time than the start of the local day.
  if (value instanceof Date && new Date(value).setHours(0, 0, 0, 0) === value.getTime())
    days.set(value, value.getTime())
}

/** `YYYY-MM-DD` for a Date that was read from a DATE, and has not been changed since. */
export function calendarDate(date: Date): string | undefined {
  if (days.get(date) !== date.getTime()) return undefined
  const day = new Date(0)
  day.setUTCFullYear(date.getFullYear(), date.getMonth(), date.getDate())
  return day.toISOString().split('T')[0]
}
