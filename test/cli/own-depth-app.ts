import { lockHandlers } from '../../handlers/locks/index.js'

export const handlers = lockHandlers()
export const maxDepth = 8
