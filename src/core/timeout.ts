/** What `work` gives. @throws what it throws, or a TimeoutError with `message` if it takes longer. */
export function withTimeout<T>(milliseconds: number, work: Promise<T>, message = 'It took too long'): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new DOMException(message, 'TimeoutError')), milliseconds)
    void work.then(resolve, reject).finally(() => clearTimeout(timer))
  })
}

/** What `work` gives, or `undefined` if it fails or takes longer. For whatever must not wait for a lost server. */
export const unlessLate = <T>(milliseconds: number, work: Promise<T>): Promise<T | undefined> =>
  withTimeout(milliseconds, work).catch(() => undefined)
