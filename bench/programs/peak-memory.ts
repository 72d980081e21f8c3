// Preloaded into a command, whose peak resident memory it writes to descriptor 3, in megabytes.
import { writeSync } from 'node:fs'

process.on('exit', () => writeSync(3, String(process.resourceUsage().maxRSS * 1.024e-3)))
