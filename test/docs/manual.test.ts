import { spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { expect } from 'chai'
import { settings } from '../../src/core/settings.js'

const pages = ['README.md', ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []))]
const read = (page) => readFileSync(page, 'utf8')
const prose = (page) => read(page).replace(/^```[^]*?^```/gm, '')

describe('the manual', () => {
  it('has TypeScript examples that compile', () => {
    // Inside the checkout, so that the examples find its libraries.
    mkdirSync('.reprise', { recursive: true })
    const folder = mkdtempSync('.reprise/examples-')
    try {
      const files = pages.flatMap((page) =>
        [...read(page).matchAll(/^```ts\n([^]*?)^```/gm)].map(([, code], index) => {
          const file = resolve(folder, basename(page), /^\/\/ (\S+\.ts)\n/.exec(code)?.[1] ?? `example-${index + 1}.ts`)
          mkdirSync(dirname(file), { recursive: true })
          writeFileSync(file, code)
          return file
        }),
      )
      expect(files).to.have.length.above(5)
      const compilerOptions = { noEmit: true, declaration: false, experimentalDecorators: true }
      writeFileSync(
        join(folder, 'tsconfig.json'),
        JSON.stringify({ extends: resolve('tsconfig.json'), compilerOptions, files, include: [] }),
      )
      const { stdout, status } = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', folder])
      expect(status, stdout.toString()).to.equal(0)
    } finally {
      rmSync(folder, { recursive: true })
    }
  })

  it('links only to files and headings that exist', () => {
    const anchors = (page) =>
      [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      )
    const broken = pages.flatMap((page) =>
      [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page
        return existsSync(target) && (!anchor || anchors(target).includes(anchor)) ? [] : `${page} ${link}`
      }),
    )
    expect(broken).to.deep.equal([])
  })

  it('lists every page in the README', () => {
    for (const page of pages.slice(1)) expect(read('README.md')).to.include(`(${page})`)
  })

  it('gives every setting with its default', () => {
    const rows = read('docs/settings.md')
      .split('\n')
      .map((row) => row.split('|').map((cell) => cell.trim().replaceAll('`', '')))
    for (const { env, fallback = '' } of Object.values(settings)) {
      expect(rows.find((cells) => cells[1] === env)?.[2], env).to.equal(fallback)
    }
  })
})
