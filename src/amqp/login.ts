/** How to say who we are, where the URL does not. */
export const NAME_THE_LOGIN = 'Name the login in REPRISE_AMQP_LOGIN, or in the option amqpLogin.'

const MISMATCH = /user_id property set to '(.*)' but authenticated user was '(.*)'/

/** If the broker closed a channel because our `userId` is not the connection's user: that, and what to do. */
export function explainWrongLogin(reason: string): string | undefined {
  const [, claimed, actual] = MISMATCH.exec(reason) ?? []
  if (claimed === undefined) return undefined
  return `RabbitMQ knows this connection as "${actual}", and takes no message from it as "${claimed}". ${NAME_THE_LOGIN}`
}
