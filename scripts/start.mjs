import { followNpm } from './follow-npm.mjs'
import { readyCheckout } from './ready-checkout.mjs'

followNpm()
readyCheckout()
process.argv.splice(2, 0, 'dev', '--demo')
await import('../dist/src/cli/main.js')
