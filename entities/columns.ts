// The columns of the tables that operators read. They stand apart from the entities, so that a command can query through
// them without loading TypeORM, which would take five times as long as the command itself.

const held = {
  id: { type: 'bigint', primary: true, generated: 'increment' },
  properties: { type: 'text' },
  body: { type: 'bytea' },
} as const

export const WAITING_COLUMNS = {
  ...held,
  queue: { type: 'text' },
  dueAt: { name: 'due_at', type: 'timestamptz' },
  pausedOperation: { name: 'paused_operation', type: 'text', nullable: true },
  leasedBy: { name: 'leased_by', type: 'uuid', nullable: true },
  attempts: { type: 'integer' },
  crashes: { type: 'integer' },
  operation: { name: 'operation_name', type: 'text' },
  runAt: { name: 'run_at', type: 'timestamptz', nullable: true },
  orderingKey: { name: 'ordering_key', type: 'text', nullable: true },
  oneWay: { name: 'one_way', type: 'boolean' },
  overflow: { type: 'boolean' },
  started: { type: 'boolean', nullable: true },
  digest: { type: 'text', nullable: true },
  replyAddresses: { name: 'reply_addresses', type: 'text', array: true, nullable: true },
  deferredAt: { name: 'deferred_at', type: 'timestamptz' },
  failingSince: { name: 'failing_since', type: 'timestamptz', nullable: true },
  lastError: { name: 'last_error', type: 'text', nullable: true },
} as const

export const OUTBOX_COLUMNS = {
  ...held,
  messageId: { name: 'message_id', type: 'text' },
  operation: { type: 'text' },
  exchange: { type: 'text' },
  routingKey: { name: 'routing_key', type: 'text' },
  createdAt: { name: 'created_at', type: 'timestamptz' },
  dueAt: { name: 'due_at', type: 'timestamptz' },
  attempts: { type: 'integer' },
  login: { type: 'text', nullable: true },
  sentAt: { name: 'sent_at', type: 'timestamptz', nullable: true },
  lastError: { name: 'last_error', type: 'text', nullable: true },
} as const

export const PARKED_COLUMNS = {
  ...held,
  kind: { type: 'text' },
  cause: { type: 'text' },
  detail: { type: 'text' },
  operation: { type: 'text', nullable: true },
  requestId: { name: 'request_id', type: 'text', nullable: true },
  login: { type: 'text', nullable: true },
  onBehalfOf: { name: 'on_behalf_of', type: 'bigint', nullable: true },
  exchange: { type: 'text', nullable: true },
  queue: { type: 'text' },
  digest: { type: 'text', nullable: true },
  parkedAt: { name: 'parked_at', type: 'timestamptz' },
  orderingKey: { name: 'ordering_key', type: 'text', nullable: true },
  position: { type: 'bigint', nullable: true },
} as const

export const REPLY_COLUMNS = {
  requestId: { name: 'request_id', type: 'text', primary: true },
  operation: { type: 'text', primary: true },
  sender: { type: 'bigint', primary: true },
  userId: { name: 'user_id', type: 'bigint', primary: true },
  status: { type: 'smallint' },
  processedAt: { name: 'processed_at', type: 'timestamptz' },
  fingerprint: { type: 'text' },
  headers: { type: 'text', nullable: true },
  body: { type: 'text', nullable: true },
} as const

export const PAUSE_COLUMNS = {
  operation: { type: 'text', primary: true },
  pausedAt: { name: 'paused_at', type: 'timestamptz', default: () => 'now()' },
} as const
