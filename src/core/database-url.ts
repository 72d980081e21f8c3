/** As in libpq, the host may be left out, which a URL with a user does not allow. */
const parse = (url: string): URL | null => URL.parse(url) ?? URL.parse(url.replace('@/', '@localhost/'))

const isPort = (text: string): boolean => /^\d{1,5}$/.test(text) && Number(text) <= 65_535

/** For a password that would otherwise end the URL's host, or pass for an escape. */
export const ENCODE_PASSWORD = 'In a password, write / ? # % as %2F %3F %23 %25'

/** Why pg or TypeORM cannot use a URL, and what to do about it. It quotes nothing, for the URL has a password. */
export function faultOfDatabaseUrl(url: string): string | undefined {
  const [, hosts] = /^postgres(?:ql)?:\/\/(?:[^/?#]*@)?([^/?#]*)/.exec(url) ?? []
  if (hosts === undefined) return 'it must look like postgres://user:password@host:5432/database'
  const parsed = parse(url)
  const port = parsed?.searchParams.get('port')
  // An @ further on means that what was taken for the hosts is a part of the password.
  const hostsAreWhole = !url
    .slice(url.indexOf(hosts) + hosts.length)
    .split('?', 1)[0]!
    .includes('@')
  if ([hostsAreWhole && hosts, parsed?.searchParams.get('host'), port].join(' ').includes(',')) {
    return 'it names several hosts, and pg takes only one. Name the primary, or a proxy or DNS name that follows it'
  }
  if (!parsed || (port && !isPort(port))) {
    return `it is not a valid URL. The port must be a number up to 65535. ${ENCODE_PASSWORD}`
  }
  try {
    decodeURIComponent(`${parsed.username}:${parsed.password}`)
    return undefined
  } catch {
    return `its user or password has a % that starts no UTF-8 escape. ${ENCODE_PASSWORD}`
  }
}
