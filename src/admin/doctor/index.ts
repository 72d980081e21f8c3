import { setting, type SettingName, settings } from '../../core/settings.js'
import { describeError } from '../../core/setup-error.js'
import { unlessLate } from '../../core/timeout.js'
import { checkBroker } from './broker.js'
import { checkDatabase } from './database.js'
import { failure, type Finding, orElse, problem, warning } from './finding.js'

export type { Finding } from './finding.js'

const TIMEOUT_MS = 20_000

function checkSettings(): Finding[] {
  const findings = (Object.keys(settings) as SettingName[]).flatMap((name) => {
    try {
      setting(name)
      return []
    } catch (error) {
      return problem(describeError(error), `Correct or unset ${settings[name].env}: ${settings[name].help}.`)
    }
  })
  if (findings.length === 0 && setting('defaultUser')) {
    const message = `Whoever may publish to the queue can act as ${setting('defaultUser')}, by sending no userId.`
    findings.push(warning(message, 'Have callers set userId, and unset REPRISE_DEFAULT_USER.'))
  }
  return orElse(findings, 'Every setting is well formed.')
}

/** The findings up to where the checks end, fail or hang. */
async function collect(checks: AsyncIterable<Finding>): Promise<Finding[]> {
  const findings: Finding[] = []
  const run = async (): Promise<Finding[]> => {
    for await (const finding of checks) findings.push(finding)
    return findings
  }
  const finished = await unlessLate(
    TIMEOUT_MS,
    run().catch((error: unknown) => [...findings, failure(error)]),
  )
  return finished ?? [...findings, problem('The server stopped answering.', "See the server's load and its log.")]
}

/** Checks the settings and both servers. One that is out of reach does not keep the other from being checked. */
export async function diagnose(): Promise<Record<'Settings' | 'PostgreSQL' | 'RabbitMQ', Finding[]>> {
  const [PostgreSQL, RabbitMQ] = await Promise.all([collect(checkDatabase()), collect(checkBroker())])
  return { Settings: checkSettings(), PostgreSQL, RabbitMQ }
}
