import type { Handlers } from '../core/handler.js'

type Types<H extends Handlers, Operation extends keyof H> = NonNullable<H[Operation]['types']>

/** A value as it is after a trip through JSON: a `Date` has become a string. */
export type Json<T> = unknown extends T
  ? T
  : T extends { toJSON(): infer Plain }
    ? Plain
    : T extends object
      ? { [Key in keyof T]: Json<T[Key]> }
      : T

/** What a caller sends to an operation. */
export type InputOf<H extends Handlers, Operation extends keyof H> = Types<H, Operation>['sent']

/** What a caller gets back from an operation. */
export type OutputOf<H extends Handlers, Operation extends keyof H> = Json<Types<H, Operation>['output']>
