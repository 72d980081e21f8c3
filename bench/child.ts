import { type ChildProcess, execFileSync, fork } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, existsSync, openSync, readdirSync } from 'node:fs'
import { inCheckout, inOutput } from './paths.js'
import type { Commands, Common } from './programs/expose.js'

/** Compiles bench/programs, so that no contender runs under a loader and `reprise-mq` is the built package. */
export function compilePrograms(): void {
  const folder = inCheckout('bench/programs')
  const flags = '--ignoreConfig --noCheck --noResolve --target es2025 --module nodenext --rootDir . --outDir'.split(' ')
  const args = [inCheckout('node_modules/typescript/bin/tsc'), ...flags, inOutput('programs'), ...readdirSync(folder)]
  execFileSync(process.execPath, args, { cwd: folder, stdio: 'inherit' })
}

/** DBOS has a package.json of its own, so that nobody else has to install it. */
export function installDbos(): void {
  if (existsSync(inCheckout('bench/dbos/node_modules/@dbos-inc'))) return
  console.log('Installing DBOS in bench/dbos')
  execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit'], { cwd: inCheckout('bench/dbos'), stdio: 'inherit' })
}

/** This environment without Reprise's settings, which are to keep their defaults, and with these. */
export const environment = (env: NodeJS.ProcessEnv): NodeJS.ProcessEnv => ({
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('REPRISE_'))),
  ...env,
})

/** One of bench/programs, in a process of its own. It ends when this process does. */
export class Child<Own extends Commands> {
  readonly #answers = new Map<number, (result: unknown) => void>()
  readonly #process: ChildProcess
  readonly #ended: Promise<never>
  #serial = 0

  private constructor(program: string, env: NodeJS.ProcessEnv, execArgv: string[]) {
    const log = openSync(inOutput(`${program}.log`), 'w')
    this.#process = fork(inOutput('programs', `${program}.js`), {
      cwd: inCheckout(),
      env: environment(env),
      execArgv,
      stdio: ['ignore', log, 'inherit', 'ipc'],
    })
    closeSync(log)
    this.#process.on('message', ([id, result]: [number, unknown]) => this.#answers.get(id)!(result))
    this.#ended = once(this.#process, 'exit').then(([code, signal]) => {
      throw new Error(`The program ${program} ended with ${code ?? signal}`)
    })
    this.#ended.catch(() => {})
  }

  static async start<Own extends Commands>(
    program: string,
    env: NodeJS.ProcessEnv,
    nodeFlags: string[] = [],
  ): Promise<Child<Own>> {
    const child = new Child<Own>(program, env, nodeFlags)
    await child.#answer(0)
    return child
  }

  /** Calls a function that the program exposes. */
  call<Name extends keyof (Own & Common)>(
    name: Name,
    ...[argument]: Parameters<(Own & Common)[Name]>
  ): Promise<Awaited<ReturnType<(Own & Common)[Name]>>> {
    this.#process.send([++this.#serial, name, argument], () => {})
    return this.#answer(this.#serial) as never
  }

  /** Like `work`, but it fails if the process ends first. */
  watch<T>(work: Promise<T>): Promise<T> {
    return Promise.race([work, this.#ended])
  }

  async close(): Promise<void> {
    this.#process.kill('SIGKILL')
    await this.#ended.catch(() => {})
  }

  #answer(id: number): Promise<unknown> {
    return this.watch(new Promise((resolve) => this.#answers.set(id, resolve)))
  }
}
