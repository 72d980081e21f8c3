/** Microseconds since 1970 in an ISO 8601 time. A `Date` alone would drop what orders requests within a millisecond. */
export const microseconds = (time: string): number =>
  Date.parse(time) * 1000 + Number((/\.\d{3}(\d{1,3})/.exec(time)?.[1] ?? '').padEnd(3, '0'))
