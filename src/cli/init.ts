import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, dirname, join, resolve } from 'node:path'
import type { Command } from 'commander'
import { SetupError } from '../core/setup-error.js'
import { APP_FILES, type Manifest, projectFiles } from './init-files.js'

/** `reprise init` */
export function define(command: Command): void {
  command.argument('[dir]', 'the folder, which is made if need be', '.').action((dir: string) => {
    const taken = Object.keys(APP_FILES).filter((name) => existsSync(join(dir, name)))
    if (taken.length > 0) {
      throw new SetupError(`${resolve(dir)} already has ${taken.join(', ')}. Nothing was written: name another folder.`)
    }
    const hadProject = existsSync(join(dir, 'package.json'))
    const own = createRequire(import.meta.url).resolve('reprise-mq/package.json')
    const files = { ...APP_FILES, ...projectFiles(readManifest(own), sourceOf(dirname(own))) }
    mkdirSync(dir, { recursive: true })
    for (const [name, text] of Object.entries(files)) {
      const kept = existsSync(join(dir, name))
      if (!kept) writeFileSync(join(dir, name), text, { flag: 'wx' })
      console.log(`${kept ? 'Kept ' : 'Wrote'} ${join(dir, name)}`)
    }
    console.log(`
Next, in ${resolve(dir)}:
  ${hadProject ? 'npm install typeorm pg zod && npm install --save-dev tsx typescript @types/node' : 'npm install'}
  ${hadProject ? 'npx tsx --test handlers.test.ts' : 'npm test'}
  npx reprise dev --app app.ts
And in a second terminal, twice:
  npx reprise send deposit account=a cents=500 --id first`)
  })
}

const readManifest = (path: string): Manifest => JSON.parse(readFileSync(path, 'utf8').trim()) as Manifest

/** Where the new app gets Reprise from: where the project that installed this copy got it, or else this copy. */
function sourceOf(root: string): string {
  const project = dirname(dirname(root))
  const path = join(project, 'package.json')
  const installer = basename(dirname(root)) === 'node_modules' && existsSync(path) ? readManifest(path) : {}
  const source = { ...installer.devDependencies, ...installer.dependencies }['reprise-mq'] ?? `file:${root}`
  return source.startsWith('file:') ? `file:${resolve(project, source.slice('file:'.length))}` : source
}
