import { styleText } from 'node:util'
import type { Command } from 'commander'
import { diagnose, type Finding } from '../admin/doctor/index.js'
import { withSettings } from './setting-flags.js'
import { printable, printJson } from './table.js'

const COLOURS = { ok: 'green', note: 'blue', warning: 'yellow', problem: 'red' } as const
const LABEL_WIDTH = 9

function print({ level, message, remedy }: Finding): void {
  const label = level.padEnd(LABEL_WIDTH)
  console.log(`  ${process.stdout.isTTY ? styleText(COLOURS[level], label) : label}${printable(message)}`)
  for (const line of remedy?.split('\n') ?? []) console.log(`    ${' '.repeat(LABEL_WIDTH)}${printable(line)}`)
}

export function define(command: Command): void {
  withSettings(command, 'amqpUrl', 'amqpLogin', 'amqpCaFile', 'databaseUrl', 'queue', 'replyTable')
    .description('check the servers and settings, and change nothing; the exit code is 1 if there is a problem')
    .option('--json', 'print JSON')
    .action(async ({ json }: { json?: boolean }) => {
      const areas = Object.entries(await diagnose())
      const all = areas.flatMap(([area, findings]) => findings.map((finding) => ({ area, ...finding })))
      const count = (level: Finding['level']): number => all.filter((finding) => finding.level === level).length
      if (json) printJson(all)
      else {
        for (const [area, findings] of areas) {
          console.log(area)
          findings.forEach(print)
        }
        console.log(`\nProblems: ${count('problem')}. Warnings: ${count('warning')}.`)
      }
      // A server that stopped answering would keep its connection, and so this process, alive.
      process.stdout.write('', () => process.exit(count('problem') > 0 ? 1 : 0))
    })
}
