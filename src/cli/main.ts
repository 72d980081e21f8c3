#!/usr/bin/env node
import { createRequire } from 'node:module'
import { Command } from 'commander'
import { describeError } from '../core/setup-error.js'
import { explainDecoratorError } from './explain-decorators.js'
import { refuseRepeatedFlags } from './flag.js'

type Load = () => Promise<{ define(command: Command): void }>

// Only the command that is named gets loaded, so that none pays for another's libraries.
const commands: Record<string, [summary: string, load: Load]> = {
  init: ['write a small working app with a test', () => import('./init.js')],
  dev: ['start private servers, a worker and the console', () => import('./dev.js')],
  worker: ['serve requests', () => import('./worker.js')],
  send: ['send one request and print its reply', () => import('./send.js')],
  replay: ['send a batch of requests, or run a journal again', () => import('./replay.js')],
  migrate: ["create or upgrade Reprise's tables", () => import('./migrate.js')],
  user: ['manage users and their rights', () => import('./user.js')],
  locks: ['see who holds which lock', () => import('./locks.js')],
  replies: ['look up a stored reply', () => import('./replies.js')],
  parked: ['inspect, redrive or discard parked requests', () => import('./parked.js')],
  pause: ['stop running an operation, on all workers', () => import('./pause.js')],
  resume: ['run a paused operation again', () => import('./resume.js')],
  doctor: ['check the servers and settings', () => import('./doctor.js')],
  console: ["serve the operator's web page", () => import('./console.js')],
}

const { version } = createRequire(import.meta.url)('reprise-mq/package.json') as { version: string }
const program = new Command('reprise')
  .description('A RabbitMQ request/reply worker: each request commits once, and every resend gets the same answer.')
  .version(version)
  .showHelpAfterError('(add --help for usage)')

// A reader that has seen enough, such as `head`, is no error of ours.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 141 : 1))

try {
  const named = process.argv[process.argv[2] === 'help' ? 3 : 2]
  for (const [name, [summary, load]] of Object.entries(commands)) {
    const command = program.command(name).summary(summary).description(summary)
    if (name === named) (await load()).define(command)
  }
  refuseRepeatedFlags(program)
  await program.parseAsync()
} catch (error) {
  const isBug = error instanceof TypeError || error instanceof ReferenceError || error instanceof SyntaxError
  console.error(`reprise: ${explainDecoratorError(error) ?? (isBug ? error.stack : describeError(error))}`)
  process.exit(1)
}
