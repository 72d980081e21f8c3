import { SetupError } from '../core/setup-error.js'
import type { Daemon } from './daemon.js'
import type { LocateOptions } from './locate.js'
import { ServerHome } from './server-home.js'

/** What both private servers take. */
export interface PrivateServerOptions extends LocateOptions {
  /** More lines of postgresql.conf or rabbitmq.conf, which override ours. */
  config?: Record<string, string | number | boolean>
}

/** A running private server. */
export interface PrivateServer {
  readonly url: string
  readonly port: number
  /** The folder with its data and `server.log`. */
  readonly dir: string
  /** The process id, while it runs. */
  readonly pid: number | undefined
  /** Stops it in order and keeps its data. */
  stop(): Promise<void>
  /** Crashes it with SIGKILL and keeps its data. */
  kill(): Promise<void>
  /** Starts it again, on the same port and data. */
  start(): Promise<void>
  /** Stops it for good, and removes its folder if that is temporary. */
  close(): Promise<void>
}

/** Registers something to undo. The last one registered is undone first. */
export type Defer = (undo: () => void | Promise<void>) => void

/** Gives `prepare` a folder, starts the daemon that it returns, and undoes everything if either fails. */
export async function launch<Details extends { url: string; port: number }>(
  dir: string | undefined,
  prepare: (home: ServerHome, defer: Defer) => Promise<[Daemon, Details]>,
): Promise<PrivateServer & Details> {
  const home = new ServerHome(dir)
  await home.vacated()
  const undos: Parameters<Defer>[0][] = [() => home.leave()]
  const close = async (): Promise<void> => {
    while (undos.length > 0) await undos.pop()?.()
  }
  try {
    const [daemon, details] = await prepare(home, (undo) => undos.push(undo))
    undos.push(() => (home.temporary ? daemon.abort() : daemon.stop()))
    await daemon.start()
    return {
      ...details,
      dir: home.dir,
      get pid() {
        return daemon.pid
      },
      stop: () => daemon.stop(),
      kill: () => daemon.kill(),
      start: () => daemon.start(),
      close,
    }
  } catch (error) {
    await close()
    if (error instanceof SetupError && dir) error.message += `\nTo start afresh, without its data, delete ${home.dir}.`
    throw error
  }
}
