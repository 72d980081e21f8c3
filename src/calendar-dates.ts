// pg reads a DATE as midnight in the process's time zone. Written as an instant, that is the day before anywhere east
// of Greenwich. Handlers get the same Date as from plain pg, and replies and messages write it as the day that it was.

/** The time of each Date that was read from a DATE. */
const days = new WeakMap<Date, number>()

/** Notes that a value, or each item of a list, was read from a DATE. */
export function markCalendarDates(value: unknown): void {
  if (value instanceof Date) days.set(value, value.getTime())
  else if (Array.isArray(value)) value.forEach(markCalendarDates)
}

/** `YYYY-MM-DD` for a Date that was read from a DATE, and has not been changed since. */
export function calendarDate(date: Date): string | undefined {
  if (days.get(date) !== date.getTime()) return undefined
  const day = new Date(0)
  day.setUTCFullYear(date.getFullYear(), date.getMonth(), date.getDate())
  return day.toISOString().split('T')[0]
}
