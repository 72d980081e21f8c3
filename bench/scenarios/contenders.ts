import type { Contender } from '../scenario.js'

const plain = (program: Contender['program']): Contender => ({ label: program, program })

export const reprise = plain('reprise')
export const echo = plain('echo')
export const handTuned = plain('hand-tuned')
export const textbook = plain('textbook')
export const dbos = plain('dbos')

/** Reprise under another label, with other work or surroundings. */
export const variant = (label: string, rest?: Partial<Contender>): Contender => ({ ...reprise, label, ...rest })
