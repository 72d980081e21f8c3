/** SQL for a new place at the end of the table's order. */
export const NEW_POSITION = `nextval('reprise_data.waiting_id_seq')`

/**
 * SQL that adds the parked requests that `rows` selects. One that held an ordering key gets its old place back, and
 * waits for `unblockKeys`. Any other is added unread.
 */
export const restoreRequests = (rows: string): string => `
  INSERT INTO reprise_data.waiting (id, queue, properties, body, ordering_key, operation_name, run_at, due_at)
  SELECT coalesce(position, ${NEW_POSITION}), queue, properties, body, ordering_key,
    CASE WHEN ordering_key IS NULL THEN '' ELSE operation END,
    CASE WHEN ordering_key IS NULL THEN now() END,
    CASE WHEN ordering_key IS NULL THEN now() ELSE 'infinity' END
  FROM (${rows}) restored
  ON CONFLICT (id) DO NOTHING`
