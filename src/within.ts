/** What `work` gives, or `undefined` if it fails or takes longer. For reports that must not wait for a lost server. */
export function within<T>(milliseconds: number, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(undefined), milliseconds)
    void work.then(resolve, () => resolve(undefined)).finally(() => clearTimeout(timer))
  })
}
