import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { type Browser, chromium, type LaunchOptions } from 'playwright-core'
import { which } from '../../src/local/programs.js'

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'reprise', 'chromium')
const MAC_CHROME = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'

const run = (program: string, ...args: string[]) => execFileSync(program, args, { stdio: ['ignore', 'ignore', 2] })

function installed(): LaunchOptions | undefined {
  const onPath = ['chromium', 'chromium-browser', 'google-chrome'].map((name) => which(name))
  const candidates = [process.env.CHROMIUM, ...onPath, MAC_CHROME, chromium.executablePath()]
  const executablePath = candidates.find((path) => path && existsSync(path))
  return executablePath ? { executablePath } : undefined
}

/** Debian's Chromium and the libraries that this machine lacks, unpacked into a cache folder. Needs no root. */
function unpackedFromDebian(): LaunchOptions {
  const [root, apt, fonts] = ['root', 'apt', 'fonts.conf'].map((name) => join(CACHE, name))
  if (!existsSync(fonts)) {
    console.error(`Unpacking Debian's chromium into ${CACHE}`)
    for (const folder of ['lists', 'archives']) mkdirSync(join(apt, folder, 'partial'), { recursive: true })
    const own = [`Dir::State::lists=${apt}/lists`, `Dir::Cache=${apt}`, 'Debug::NoLocking=1', 'APT::Sandbox::User=root']
    const options = ['-qq', ...own.flatMap((option) => ['-o', option])]
    run('apt-get', ...options, 'update')
    run('apt-get', ...options, 'install', '--download-only', '--no-install-recommends', 'chromium')
    for (const name of readdirSync(join(apt, 'archives'))) {
      if (name.endsWith('.deb')) run('dpkg-deb', '--extract', join(apt, 'archives', name), root)
    }
    rmSync(apt, { recursive: true })
    const folders = `<dir>/usr/share/fonts</dir><dir prefix="relative">root/usr/share/fonts</dir>`
    writeFileSync(fonts, `<fontconfig>${folders}<cachedir prefix="xdg">fontconfig</cachedir></fontconfig>`)
  }
  const libraries = ['usr/lib', 'lib'].flatMap((parent) => {
    const folder = join(root, parent, `${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-linux-gnu`)
    return [folder, join(folder, 'pulseaudio')]
  })
  return {
    executablePath: join(root, 'usr/lib/chromium/chromium'),
    env: { ...process.env, LD_LIBRARY_PATH: libraries.join(':'), FONTCONFIG_FILE: fonts },
  }
}

function downloaded(): LaunchOptions {
  console.error("Downloading Playwright's Chromium")
  run(process.execPath, 'node_modules/playwright-core/cli.js', 'install', '--no-shell', 'chromium')
  return { executablePath: chromium.executablePath() }
}

/** Starts a headless Chromium: the one in `CHROMIUM`, an installed one, or else one that it fetches. */
export function launchBrowser(): Promise<Browser> {
  const isDebian = existsSync('/etc/debian_version') && !existsSync('/etc/lsb-release')
  return chromium.launch({
    args: ['--disable-quic'],
    ...(installed() ?? (isDebian ? unpackedFromDebian() : downloaded())),
  })
}
