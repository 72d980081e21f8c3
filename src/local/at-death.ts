import { spawn } from 'node:child_process'

/**
 * Runs a shell script when this process ends, however it ends, unless the returned function is called first.
 * Exit handlers miss `kill -9`; a shell that waits on a pipe from us does not.
 */
export function atDeath(script: string, ...args: string[]): () => void {
  const watcher = spawn('/bin/sh', ['-c', `read -r _ || { ${script}; }`, 'reprise-cleanup', ...args], {
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  })
  watcher.unref()
  return () => void watcher.kill('SIGKILL')
}
