/** Values that cannot fail on the client, so that a `COMMIT` may be pipelined behind their statement. */
export type Parameter = Scalar | Buffer | readonly Scalar[]
export type Scalar = string | number | boolean | null

/** Runs one statement and returns its rows. */
export type Sql = <Row = Record<string, unknown>>(text: string, values?: readonly Parameter[]) => Promise<Row[]>
