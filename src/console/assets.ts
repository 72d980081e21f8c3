import { readdirSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, extname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

const TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
}

export interface Content {
  type: string
  body: Buffer | string
}

/** The page's files by URL path. They are read once, so that no request names a file on the disk. */
export function loadAssets(): Map<string, Content> {
  const page = fileURLToPath(new URL('page', import.meta.url))
  const require = createRequire(import.meta.url)
  const files = [
    ...readdirSync(page).map((name) => join(page, name)),
    ...['uPlot.esm.js', 'uPlot.min.css'].map((name) => require.resolve(`uplot/dist/${name}`)),
  ].filter((file) => extname(file) in TYPES)
  return new Map(
    files.map((file) => [
      `/${basename(file).replace('index.html', '')}`,
      { type: TYPES[extname(file)]!, body: readFileSync(file) },
    ]),
  )
}
