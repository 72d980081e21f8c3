/** The cause and remedy of an error from TypeORM's decorators, whose own words do not fit a file that tsx loads. */
export function explainDecoratorError(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined
  const column = /^Column type for (\S+) is not defined/.exec(error.message)?.[1]
  if (column) {
    return (
      `The column ${column} needs its type, as in @Column('text'). TypeScript is loaded with tsx, which ignores ` +
      '"emitDecoratorMetadata". To have types inferred, compile with tsc and that option, and name the JavaScript file.'
    )
  }
  // A decorator of TypeORM's was called by the function with which tsx applies ECMAScript decorators.
  if (error instanceof TypeError && /[/\\]decorator[/\\].*\n.*__decorateElement/.test(error.stack ?? '')) {
    return (
      `TypeORM's decorators need "experimentalDecorators": true. It is read from the tsconfig.json of the current ` +
      `folder (${process.cwd()}), or from the one that TSX_TSCONFIG_PATH names, which must include the entities' files.`
    )
  }
  return undefined
}
