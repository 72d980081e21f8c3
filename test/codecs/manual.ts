import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'

/** The exports of the example in docs/formats.md whose first line names this file. */
export async function exampleOf(name) {
  const code = readFileSync('docs/formats.md', 'utf8').split(`// ${name}\n`)[1].split('```')[0]
  // Inside the checkout, so that it finds its libraries.
  mkdirSync('.reprise', { recursive: true })
  const folder = mkdtempSync('.reprise/formats-')
  try {
    writeFileSync(resolve(folder, name), code)
    return await import(pathToFileURL(resolve(folder, name)).href)
  } finally {
    rmSync(folder, { recursive: true })
  }
}
