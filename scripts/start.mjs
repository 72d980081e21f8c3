import { readyCheckout } from './ready-checkout.mjs'

readyCheckout()
process.argv.splice(2, 0, 'dev', '--demo')
await import('../dist/src/cli/main.js')
