import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'chai'
import { locate } from '../../src/local/locate.js'
import { which } from '../../src/local/programs.js'
import { failureOf, useEnvironment, useFolders } from './helpers.js'

describe('finding and installing server programs', () => {
  const newFolder = useFolders()
  const setEnvironment = useEnvironment()
  let root, lines, programs
  const log = (line) => lines.push(line)
  const calls = () => readFileSync(join(root, 'calls'), 'utf8').trim().split('\n')
  const installByHand = () => (mkdirSync(join(root, 'system')), writeFileSync(join(root, 'system/server'), ''))
  const tool = (name, script) =>
    writeFileSync(join(root, 'path', name), `#!/bin/sh\necho "${name} $*" >> "${root}/calls"\n${script}`, {
      mode: 0o755,
    })
  const CONDA = 'mkdir -p "$4/bin"; : > "$4/bin/server"'

  // The PATH holds no real package manager, only the stand-ins that a test puts there.
  beforeEach(() => {
    root = newFolder()
    lines = []
    mkdirSync(join(root, 'path'))
    for (const name of ['mkdir', 'ps']) symlinkSync(which(name), join(root, 'path', name))
    setEnvironment({ PATH: join(root, 'path'), REPRISE_CACHE_DIR: join(root, 'cache'), REPRISE_SERVERS: undefined })
    programs = {
      name: 'Server',
      packages: { conda: 'server=1', apt: 'server-deb', brew: 'server@1' },
      systemFolders: () => [join(root, 'system')],
      findIn: (bin) => (existsSync(join(bin, 'server')) ? { bin } : undefined),
    }
  })

  it('prefers what is installed, and says nothing', async () => {
    tool('micromamba', CONDA)
    installByHand()
    expect(await locate(programs, { log })).to.eql({ bin: join(root, 'system') })
    expect(lines).to.eql([])
  })

  it('installs from conda-forge alone, once for callers that start together, and says so', async () => {
    tool('mamba', CONDA)
    const prefix = join(root, 'cache/server-1')
    const found = await Promise.all([locate(programs, { log }), locate(programs, { log })])
    expect(found).to.eql([{ bin: join(prefix, 'bin') }, { bin: join(prefix, 'bin') }])
    expect(calls()).to.eql([`mamba create -qy -p ${prefix} --override-channels -c conda-forge server=1`])
    expect(lines[0]).to.equal(`Installing Server (server=1) from conda-forge into ${prefix}`)
  })

  it('does not trust an installation that broke off', async () => {
    tool('conda', `${CONDA}; exit 1`)
    expect((await failureOf(locate(programs, { log }))).message).to.include('conda failed')
    tool('conda', CONDA)
    await locate(programs, { log })
    expect(calls()).to.have.length(2)
  })

  it("uses the system's package manager where there is no conda", async () => {
    tool('brew', `mkdir "${root}/system"; : > "${root}/system/server"`)
    const { isTTY } = process.stdin
    process.stdin.isTTY = false
    const found = await locate(programs, { log }).finally(() => (process.stdin.isTTY = isTTY))
    expect(found).to.eql({ bin: join(root, 'system') })
    expect(calls()).to.eql(['brew install server@1'])
  })

  it('says what to install when nothing can', async () => {
    const error = await failureOf(locate(programs, { log }))
    expect(error.name).to.equal('SetupError')
    for (const advice of ['micromamba', 'apt-get install server-deb', 'brew install server@1', 'DATABASE_URL']) {
      expect(error.message).to.include(advice)
    }
  })

  it('follows REPRISE_SERVERS, and refuses an unknown route', async () => {
    tool('micromamba', CONDA)
    setEnvironment({ REPRISE_SERVERS: 'system' })
    expect((await failureOf(locate(programs, { log }))).message).to.include('no apt-get or brew')
    installByHand()
    setEnvironment({ REPRISE_SERVERS: 'conda' })
    expect((await locate(programs, { log })).bin).to.include('cache')
    setEnvironment({ REPRISE_SERVERS: 'docker' })
    expect((await failureOf(locate(programs, { log }))).message).to.include('"docker" is not one of conda, system')
  })

  it('keeps data with the programs that wrote it', async () => {
    tool('micromamba', CONDA)
    const dir = join(root, 'data')
    const first = await locate(programs, { dir, log })
    installByHand()
    expect(await locate(programs, { dir, log })).to.eql(first)
    expect(await locate(programs, { log })).not.to.eql(first)
  })
})
