CREATE SCHEMA reprise_data;
CREATE TABLE public.entries (
    request text,
    operation text,
    user_id bigint,
    note text,
    details text
);
CREATE SEQUENCE reprise_data.fences
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE reprise_data.forced_unlocks (
    id bigint NOT NULL,
    lock_id bigint NOT NULL,
    doc_type text NOT NULL,
    former_user_id bigint NOT NULL,
    freed_by text NOT NULL,
    freed_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
CREATE SEQUENCE reprise_data.forced_unlocks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE reprise_data.forced_unlocks_id_seq OWNED BY reprise_data.forced_unlocks.id;
CREATE TABLE reprise_data.locks (
    id bigint NOT NULL,
    user_id bigint,
    fence bigint,
    expires_at timestamp with time zone,
    doc_type text NOT NULL COLLATE pg_catalog."C",
    holder text
)
WITH (fillfactor='80');
CREATE TABLE reprise_data.logins (
    login text NOT NULL,
    user_id bigint NOT NULL,
    in_use boolean DEFAULT false NOT NULL
);
CREATE TABLE reprise_data.migrations (
    name text NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE reprise_data.outbox (
    id bigint NOT NULL,
    message_id text NOT NULL,
    operation text NOT NULL,
    exchange text NOT NULL,
    routing_key text NOT NULL,
    properties text NOT NULL,
    body bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    login text,
    sent_at timestamp with time zone
);
CREATE SEQUENCE reprise_data.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE reprise_data.outbox_id_seq OWNED BY reprise_data.outbox.id;
CREATE TABLE reprise_data.parked (
    id bigint NOT NULL,
    kind text NOT NULL,
    cause text NOT NULL,
    detail text NOT NULL,
    operation text,
    request_id text,
    login text,
    on_behalf_of bigint,
    exchange text,
    queue text NOT NULL,
    properties text NOT NULL,
    body bytea NOT NULL,
    digest text,
    parked_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE SEQUENCE reprise_data.parked_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE reprise_data.parked_id_seq OWNED BY reprise_data.parked.id;
CREATE TABLE reprise_data.paused (
    operation text NOT NULL,
    paused_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE reprise_data.replies (
    sender bigint NOT NULL,
    user_id bigint NOT NULL,
    processed_at timestamp with time zone NOT NULL,
    status smallint NOT NULL,
    request_id text NOT NULL COLLATE pg_catalog."C",
    operation text NOT NULL COLLATE pg_catalog."C",
    fingerprint text NOT NULL,
    headers text,
    body text
);
CREATE TABLE reprise_data.rights (
    user_id bigint NOT NULL,
    name text NOT NULL
);
CREATE TABLE reprise_data.ticket_slots (
    user_id bigint NOT NULL,
    oldest bigint DEFAULT 0 NOT NULL,
    newest bigint NOT NULL,
    size bigint NOT NULL,
    used boolean NOT NULL,
    scope text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='70');
CREATE TABLE reprise_data.tickets (
    ticket uuid NOT NULL,
    user_id bigint NOT NULL,
    "position" bigint NOT NULL,
    expires_at timestamp with time zone,
    used boolean NOT NULL,
    scope text NOT NULL COLLATE pg_catalog."C"
);
CREATE SEQUENCE reprise_data.user_numbers
    START WITH 2000000000
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE reprise_data.waiting (
    id bigint NOT NULL,
    queue text NOT NULL,
    properties text NOT NULL,
    body bytea NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    paused_operation text,
    leased_by uuid,
    attempts integer DEFAULT 0 NOT NULL,
    crashes integer DEFAULT 0 NOT NULL
);
CREATE SEQUENCE reprise_data.waiting_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE reprise_data.waiting_id_seq OWNED BY reprise_data.waiting.id;
CREATE UNLOGGED TABLE reprise_data.worker_samples (
    sampled_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    worker uuid NOT NULL,
    name text NOT NULL,
    state text NOT NULL,
    span_ms integer NOT NULL,
    depths text NOT NULL,
    counts text NOT NULL
);
ALTER TABLE ONLY reprise_data.forced_unlocks ALTER COLUMN id SET DEFAULT nextval('reprise_data.forced_unlocks_id_seq'::regclass);
ALTER TABLE ONLY reprise_data.outbox ALTER COLUMN id SET DEFAULT nextval('reprise_data.outbox_id_seq'::regclass);
ALTER TABLE ONLY reprise_data.parked ALTER COLUMN id SET DEFAULT nextval('reprise_data.parked_id_seq'::regclass);
ALTER TABLE ONLY reprise_data.waiting ALTER COLUMN id SET DEFAULT nextval('reprise_data.waiting_id_seq'::regclass);
INSERT INTO public.entries VALUES
	('expired', 'record', 1, 'expired', '{"memo":null}'),
	('xml-plain', 'record', 1, '007', '{"memo":"  kept  "}'),
	('xml-escapes', 'record', 1, 'a
b c & 😀', '{"memo":"<i>\n"}'),
	('xml-xsi-type', 'record', 1, 'type', '{"memo":null}'),
	('xml-xsi-type-alone', 'record', 1, 'type alone', '{"memo":null}'),
	('xml-schema-location', 'record', 1, 'location', '{"memo":null}'),
	('xml-no-namespace-location', 'record', 1, 'location', '{"memo":null}'),
	('xml-root-attributes', 'record', 1, 'root', '{"memo":null}'),
	('xml-lang', 'record', 1, 'lang', '{"memo":null}'),
	('xml-nil-true', 'record', 1, 'nil', '{"memo":null}'),
	('xml-nil-capital', 'record', 1, 'nil', '{"memo":null}'),
	('xml-nil-one', 'record', 1, 'nil', '{"memo":null}'),
	('xml-nil-false', 'record', 1, 'nil', '{"memo":"there"}'),
	('xml-nil-and-type', 'record', 1, 'nil', '{"memo":null}'),
	('xml-other-prefix', 'record', 1, 'i', '{"memo":null}'),
	('xml-undeclared-prefix', 'record', 1, 'bare', '{"memo":null}'),
	('xml-foreign-prefix', 'record', 1, 'foreign', '{"memo":null}'),
	('xml-wrapped-list', 'record', 1, 'two', '{"memo":null,"lines":{"line":[{"sku":"a","count":1},{"sku":"b","count":2}]}}'),
	('xml-wrapped-list-of-one', 'record', 1, 'one', '{"memo":null,"lines":{"line":[{"sku":"a","count":1}]}}'),
	('xml-wrapped-list-of-none', 'record', 1, 'none', '{"memo":null,"lines":{"line":[]}}'),
	('xml-repeated', 'record', 1, 'prices', '{"memo":null,"prices":[1.5,1000]}'),
	('xml-windows-1250', 'record', 1, 'Žluťoučký', '{"memo":null}'),
	('xml-charset', 'record', 1, 'Žluťoučký', '{"memo":null}'),
	('xml-utf-16', 'record', 1, 'Žluťoučký', '{"memo":null}'),
	('xml-headers', 'record', 1, 'headers', '{"memo":null}'),
	('json-plain', 'record', 1, 'ž
😀', '{"memo":null}'),
	('json-decimals', 'record', 1, 'decimals', '{"memo":null,"prices":[0.30000000000000004,1234567.123456789,19.99,1,1e+21,1e-7,0]}'),
	('json-numbers-as-text', 'record', 1, '9007199254740993', '{"memo":"24.989999999999998"}'),
	('json-utf-16', 'record', 1, 'Žluťoučký', '{"memo":null}'),
	('json-headers', 'record', 1, 'headers', '{"memo":null}'),
	('json-publishes', 'record', 1, 'sent', '{"memo":null}'),
	('id with ž, '' and \', 'record', 1, 'odd id', '{"memo":null}'),
	('automatic-user', 'record', 2000000005, 'bob', '{"memo":null}'),
	('on-behalf-of', 'record', 42, 'for 42', '{"memo":null}'),
	('spend-forgotten', 'guarded', 1, 'forgotten', '{"memo":null}'),
	('spend-last', 'guarded', 1, 'used-last', '{"memo":null}'),
	('one-way', 'record', 1, 'one-way', '{"memo":null}'),
	('january:ZVpax1X32S5_E1I9NOec:1', 'record', 2000000004, 'equal', '{"memo":null}'),
	('january:ZVpax1X32S5_E1I9NOec:2', 'record', 2000000004, 'equal', '{"memo":null}'),
	('january:sktr-c44fXdzh47u3dAk:1', 'record', 42, 'equal', '{"memo":null}'),
	('january:lo29RXHka2FHeghaSl5S:1', 'record', 2000000004, 'equal', '{"memo":null}'),
	('january:lI4i2cMWnS9MkYYt7oJF:1', 'record', 2000000004, 'decimals', '{"memo":null,"prices":[0.30000000000000004,1e+21]}'),
	('batch-own-id', 'record', 2000000004, 'own id', '{"memo":null}'),
	('january:vcSlgrSGw4AF46vgXgid:1', 'record', 2000000004, 'type', '{"memo":null}'),
	('january:AZgHpaeFLYKQZOk4s0pz:1', 'record', 2000000004, 'location', '{"memo":null}'),
	('january:KaJ9PYSSEje_9pD_3fMn:1', 'record', 2000000004, 'lang', '{"memo":null}'),
	('january:opl4c2Px5Lv3VeDHVk_v:1', 'record', 2000000004, 'nil', '{"memo":null}'),
	('january:mjBxxq_-VRvjMGBjFr2A:1', 'record', 2000000004, 'nil', '{"memo":null}'),
	('january:VbkPcq-ttNwJDD28lrw-:1', 'record', 2000000004, 'i', '{"memo":null}'),
	('january:WM1A6gQJO28nxnw3EPOv:1', 'record', 2000000004, 'two', '{"memo":null,"lines":{"line":[{"sku":"a","count":1},{"sku":"b","count":2}]}}'),
	('retry:1ucVKSs5E7RkNfccG4MR', 'record', 2000000004, 'second attempt', '{"memo":null}'),
	('parks-undeliverable', 'record', 1, 'undeliverable', '{"memo":null}'),
	('parks-unroutable', 'record', 1, 'unroutable', '{"memo":null}'),
	('parked-reply-refused', 'record', 1, 'reply refused', '{"memo":null}'),
	('unsent-attempted', 'record', 1, 'attempted', '{"memo":null}'),
	('unsent-new', 'record', 2000000004, 'new', '{"memo":null}');
INSERT INTO reprise_data.forced_unlocks VALUES
	(1, 5, '', 2000000005, '2', '2027-01-05 04:47:21.194982+00');
INSERT INTO reprise_data.locks VALUES
	(9223372036854775807, 1, 3, '2027-01-05 05:47:21.137+00', '', 'night'),
	(3, 1, 5, '2027-01-05 04:47:22.145+00', '', ''),
	(1, 1, 1, NULL, 'invoice', ''),
	(4, NULL, NULL, '2027-01-05 04:47:21.172+00', '', NULL),
	(5, NULL, NULL, '2027-01-05 04:47:21.194+00', '', NULL),
	(6, 2000000004, 15, NULL, '', '');
INSERT INTO reprise_data.logins VALUES
	('dave', 1, false),
	('bob', 2000000005, true),
	('admin', 2, true),
	('gateway', 2000000003, true),
	('alice', 1, true),
	('worker2', 2000000004, true);
INSERT INTO reprise_data.migrations VALUES
	('RepriseUsers1798761600001', '2027-01-05 04:46:53.475231+00'),
	('RepriseReplies_replies_1798761600002', '2027-01-05 04:46:53.475231+00'),
	('RepriseHeldMessages1798761600003', '2027-01-05 04:46:53.475231+00'),
	('RepriseLocks1798761600004', '2027-01-05 04:46:53.475231+00'),
	('RepriseTickets1798761600005', '2027-01-05 04:46:53.475231+00'),
	('RepriseWorkers1798761600006', '2027-01-05 04:46:53.475231+00');
INSERT INTO reprise_data.outbox VALUES
	(1, '5a5595a42c9038d000bad3099f3cd512', 'record', '', 'sample.requests.events', '{"messageId":"5a5595a42c9038d000bad3099f3cd512","type":"noted","contentType":"application/json","headers":{"text":"ž","number":2,"flag":true},"timestamp":1799124441}', '\x7b226e6f7465223a2273656e74227d', '2027-01-05 04:47:21.057286+00', '2027-01-05 04:47:26.076033+00', 1, 'worker2', '2027-01-05 04:47:21.085855+00'),
	(2, '69fcd751e18a9b0b0d10823961daeb38', 'record', '', 'sample.requests.events', '{"messageId":"69fcd751e18a9b0b0d10823961daeb38","type":"bytes","contentType":"application/octet-stream","headers":{},"timestamp":1799124441}', '\x00ff5c27', '2027-01-05 04:47:21.057286+00', '2027-01-05 04:47:26.076033+00', 1, 'worker2', '2027-01-05 04:47:21.085855+00'),
	(3, 'f3c400d871c4a2ee814434fb2853b63b', 'record', '', 'sample.requests.events', '{"messageId":"f3c400d871c4a2ee814434fb2853b63b","type":"noted","contentType":"application/json","headers":{"text":"ž","number":2,"flag":true},"timestamp":1799124441}', '\x7b226e6f7465223a22626f62227d', '2027-01-05 04:47:21.086242+00', '2027-01-05 04:47:26.090259+00', 1, 'worker2', '2027-01-05 04:47:21.093458+00'),
	(4, '830efd03fb2d2a969f30e6add4f7134c', 'record', '', 'sample.requests.events', '{"messageId":"830efd03fb2d2a969f30e6add4f7134c","type":"bytes","contentType":"application/octet-stream","headers":{},"timestamp":1799124441}', '\x00ff5c27', '2027-01-05 04:47:21.086242+00', '2027-01-05 04:47:26.090259+00', 1, 'worker2', '2027-01-05 04:47:21.093458+00'),
	(12, 'e7602e15a58a30338b056912c0f51377', 'record', '', 'sample.requests.full', '{"messageId":"e7602e15a58a30338b056912c0f51377","type":"noted","contentType":"application/json","headers":{"text":"ž","number":2,"flag":true},"timestamp":1799124445}', '\x7b226e6f7465223a22617474656d70746564227d', '2027-01-05 04:47:25.319178+00', '2027-01-05 04:47:27.934974+00', 3, 'worker2', NULL),
	(5, '1d62f2c4ef2a4d32ea010955162c6b01', 'record', '', 'sample.requests.events', '{"messageId":"1d62f2c4ef2a4d32ea010955162c6b01","type":"noted","contentType":"application/json","headers":{"text":"ž","number":2,"flag":true},"timestamp":1799124441}', '\x7b226e6f7465223a22666f72203432227d', '2027-01-05 04:47:21.101113+00', '2027-01-05 04:47:26.107527+00', 1, 'worker2', '2027-01-05 04:47:21.110783+00'),
	(6, '410a740eacbcee55740ea206b2739a35', 'record', '', 'sample.requests.events', '{"messageId":"410a740eacbcee55740ea206b2739a35","type":"bytes","contentType":"application/octet-stream","headers":{},"timestamp":1799124441}', '\x00ff5c27', '2027-01-05 04:47:21.101113+00', '2027-01-05 04:47:26.107527+00', 1, 'worker2', '2027-01-05 04:47:21.110783+00'),
	(7, 'ca4cd8dfbeb5a2173ac6ec7089f656e9', 'record', '', 'sample.requests.events', '{"messageId":"ca4cd8dfbeb5a2173ac6ec7089f656e9","type":"noted","contentType":"application/json","headers":{"text":"ž","number":2,"flag":true},"timestamp":1799124441}', '\x7b226e6f7465223a22646563696d616c73227d', '2027-01-05 04:47:21.839781+00', '2027-01-05 04:47:26.841411+00', 1, 'worker2', '2027-01-05 04:47:21.843426+00'),
	(8, 'af2133fa5c8ba511a30485bd3d0f1969', 'record', '', 'sample.requests.events', '{"messageId":"af2133fa5c8ba511a30485bd3d0f1969","type":"bytes","contentType":"application/octet-stream","headers":{},"timestamp":1799124441}', '\x00ff5c27', '2027-01-05 04:47:21.839781+00', '2027-01-05 04:47:26.841411+00', 1, 'worker2', '2027-01-05 04:47:21.843426+00'),
	(13, 'bf6c89fa9137a551877643dcf5d7f626', 'record', '', 'sample.requests.full', '{"messageId":"bf6c89fa9137a551877643dcf5d7f626","type":"bytes","contentType":"application/octet-stream","headers":{},"timestamp":1799124445}', '\x00ff5c27', '2027-01-05 04:47:25.319178+00', '2027-01-05 04:47:27.934974+00', 3, 'worker2', NULL),
	(14, 'c81cfcf0a5f119c23d1e6023c78cb7cf', 'record', '', 'sample.requests.events', '{"messageId":"c81cfcf0a5f119c23d1e6023c78cb7cf","type":"noted","contentType":"application/json","headers":{"text":"ž","number":2,"flag":true},"timestamp":1799124447}', '\x7b226e6f7465223a226e6577227d', '2027-01-05 04:47:27.95353+00', '2027-01-05 04:47:27.95353+00', 0, NULL, NULL),
	(15, '614195f2eacd624a4811665eaf8df0da', 'record', '', 'sample.requests.events', '{"messageId":"614195f2eacd624a4811665eaf8df0da","type":"bytes","contentType":"application/octet-stream","headers":{},"timestamp":1799124447}', '\x00ff5c27', '2027-01-05 04:47:27.95353+00', '2027-01-05 04:47:27.95353+00', 0, NULL, NULL);
INSERT INTO reprise_data.parked VALUES
	(1, 'request', 'crash', 'It was running when workers crashed or froze, also when it ran alone.', 'record', 'parked-crash', 'alice', NULL, NULL, 'sample.requests', '{"contentType":"application/json","headers":{},"deliveryMode":2,"messageId":"parked-crash","type":"record","userId":"alice"}', '\x7b226e6f7465223a226372617368222c2274726f75626c65223a226372617368227d', '8v_1IQ540wBMc4bjGHwpcnG4nfHJQCvHfvn57mdS8sM', '2027-01-05 04:47:19.569511+00'),
	(2, 'request', 'invalid', '400 bad-request: The body is not valid UTF-8. Send UTF-8, or name the encoding in the charset parameter of contentType or in an XML declaration.', NULL, 'parked-odd-bytes', 'alice', NULL, NULL, 'sample.requests', '{"headers":{"bytes":{"type":"Buffer","data":[0,255]},"nested":{"list":[1,"two"]},"nul":"a\u0000b"},"deliveryMode":2,"messageId":"parked-odd-bytes","userId":"alice"}', '\x3c00fffe5c270a', 'H23GC_rOsFk6xxGlCs6XtMMzGBlqZNghCxqzkeBaS40', '2027-01-05 04:47:23.902131+00'),
	(3, 'request', 'failed', 'Out of order', 'record', 'parked-failed', 'gateway', 42, NULL, 'sample.requests', '{"contentType":"application/json","headers":{"on-behalf-of":42},"deliveryMode":2,"messageId":"parked-failed","type":"record","userId":"gateway"}', '\x7b226e6f7465223a226661696c6564222c2274726f75626c65223a227468726f77227d', 'yHAVNwKMnpq1IgCXZ-Xw7-3ZqOvJEYt7iBhH4IAdops', '2027-01-05 04:47:23.932466+00'),
	(4, 'request', 'invalid', '404 unknown-operation: There is no operation "nonesuch".', 'nonesuch', 'parked-unknown-operation', 'alice', NULL, NULL, 'sample.requests', '{"contentType":"application/json","headers":{},"deliveryMode":2,"messageId":"parked-unknown-operation","type":"nonesuch","userId":"alice"}', '\x7b7d', 'czbLcUpxFArhqWxi3GXpLujCgrCDsP2c1Jxfq5jBtyU', '2027-01-05 04:47:23.947013+00'),
	(5, 'request', 'refused', '409 no-thanks: Děkuji, ne', 'record', 'parked-refused', 'alice', NULL, NULL, 'sample.requests', '{"headers":{},"deliveryMode":2,"messageId":"parked-refused","userId":"alice"}', '\x3c7265717565737420786d6c6e733a7873693d22687474703a2f2f7777772e77332e6f72672f323030312f584d4c536368656d612d696e7374616e6365223e3c7265636f7264207873693a747970653d22436f6d70616e7922206e6f74653d2272656675736564222074726f75626c653d22726566757365222f3e3c2f726571756573743e', 'p5IYQc_eo3r3OzV4rWTAVPeI1qWKr3zYAnlGMWjtohc', '2027-01-05 04:47:23.952484+00'),
	(6, 'request', 'reply-refused', 'The broker refused the reply. Is its queue full?', 'record', 'parked-reply-refused', 'alice', NULL, NULL, 'sample.requests', '{"contentType":"application/json","headers":{},"deliveryMode":2,"correlationId":"echo","replyTo":"sample.requests.full","messageId":"parked-reply-refused","type":"record","userId":"alice"}', '\x7b226e6f7465223a227265706c792072656675736564227d', 'rlUXpBUipxYRbeRjTdHchTD2GCg8__kiKK6OMBq1VPs', '2027-01-05 04:47:23.963319+00'),
	(7, 'message', 'undeliverable', 'Channel closed by server: 403 (ACCESS-REFUSED) with message "ACCESS_REFUSED - cannot publish to internal exchange ''sample.requests.exchange'' in vhost ''/''"', 'record', '3148894dfc9bcb478f3e3164693eccc2', 'worker2', NULL, 'sample.requests.exchange', 'noted', '{"messageId":"3148894dfc9bcb478f3e3164693eccc2","type":"noted","contentType":"application/json","headers":{},"timestamp":1799124443}', '\x7b226e6f7465223a22756e64656c6976657261626c65227d', NULL, '2027-01-05 04:47:23.97103+00'),
	(8, 'message', 'unroutable', 'No queue is bound for its exchange and routing key.', 'record', 'c3784fef5afa4821aba0419b2fd6e1e5', 'worker2', NULL, '', 'sample.requests.absent', '{"messageId":"c3784fef5afa4821aba0419b2fd6e1e5","type":"noted","contentType":"application/json","headers":{"text":"ž","number":2,"flag":true},"timestamp":1799124443}', '\x7b226e6f7465223a22756e726f757461626c65227d', NULL, '2027-01-05 04:47:23.97618+00'),
	(9, 'message', 'unroutable', 'No queue is bound for its exchange and routing key.', 'record', 'e5b255beaf85cead38f1ea97553c58a6', 'worker2', NULL, '', 'sample.requests.absent', '{"messageId":"e5b255beaf85cead38f1ea97553c58a6","type":"bytes","contentType":"application/octet-stream","headers":{},"timestamp":1799124443}', '\x00ff5c27', NULL, '2027-01-05 04:47:23.978127+00');
INSERT INTO reprise_data.paused VALUES
	('ordered', '2027-01-05 04:47:24.135955+00');
INSERT INTO reprise_data.replies VALUES
	(1, 1, '2027-01-05 04:46:55.277287+00', 200, 'expired', 'record', '1wXpngvYHlLOqdR7zrLNcE', NULL, NULL),
	(1, 1, '2027-01-05 04:46:55.302766+00', 409, 'expired-refusal', 'record', '_L7Us4afNaGhsqcud_HEoF', NULL, NULL),
	(1, 1, '2027-01-05 04:47:20.731495+00', 200, 'xml-plain', 'record', 'uzuNjskWC1bhkzxbdDwcwY', NULL, '<response><record note="007" user="1" memo="  kept  "/></response>'),
	(1, 1, '2027-01-05 04:47:20.747159+00', 200, 'xml-escapes', 'record', 'MTv1WN6h_HbsfC9EzWxTbZ', NULL, '<response><record note="a&#10;b c &amp; 😀" user="1" memo="&lt;i&gt;&#10;"/></response>'),
	(1, 1, '2027-01-05 04:47:20.761982+00', 200, 'xml-xsi-type', 'record', '37GStRu22qk4LBJZHL3pBJ', NULL, '<response><record note="type" user="1"/></response>'),
	(1, 1, '2027-01-05 04:47:20.768905+00', 200, 'xml-xsi-type-alone', 'record', 'CQ5g4qZj4TryCbv6yrVN0N', NULL, '<response><record note="type alone" user="1"/></response>'),
	(1, 1, '2027-01-05 04:47:20.778297+00', 200, 'xml-schema-location', 'record', 'giEeA6R3YSk5Zzd2_y2oY9', NULL, '<response><record note="location" user="1"/></response>'),
	(1, 1, '2027-01-05 04:47:20.784312+00', 200, 'xml-no-namespace-location', 'record', 'w4buI7GMcw1AV5NgAapQ_K', NULL, '<response><record note="location" user="1"/></response>'),
	(1, 1, '2027-01-05 04:47:20.789932+00', 200, 'xml-root-attributes', 'record', 'AEUo-Twh-5sFtDJ_AQQBfa', NULL, '<response><record note="root" user="1"/></response>'),
	(1, 1, '2027-01-05 04:47:20.803976+00', 200, 'xml-lang', 'record', 'fMKuQVK55WrYNQarmnGvlv', NULL, '<response><record note="lang" user="1"/></response>'),
	(1, 1, '2027-01-05 04:47:20.815923+00', 200, 'xml-nil-true', 'record', 'cp0Wq2STxipAARXTrWhAc6', NULL, '<response><record note="nil" user="1"/></response>'),
	(1, 1, '2027-01-05 04:47:20.830638+00', 200, 'xml-nil-capital', 'record', 'gOMbjJfjDv1sGPt9OkMX9q', NULL, '<response><record note="nil" user="1"/></response>'),
	(1, 1, '2027-01-05 04:47:20.845575+00', 200, 'xml-nil-one', 'record', 'cp0Wq2STxipAARXTrWhAc6', NULL, '<response><record note="nil" user="1"/></response>'),
	(1, 1, '2027-01-05 04:47:20.856969+00', 200, 'xml-nil-false', 'record', 'mjPxTczoSJ8l0VPZuWlcTd', NULL, '<response><record note="nil" user="1" memo="there"/></response>'),
	(1, 1, '2027-01-05 04:47:20.870857+00', 200, 'xml-nil-and-type', 'record', 'cp0Wq2STxipAARXTrWhAc6', NULL, '<response><record note="nil" user="1"/></response>'),
	(1, 1, '2027-01-05 04:47:20.882124+00', 200, 'xml-other-prefix', 'record', '5jsdLePbF9oFq2Qd_ooiMR', NULL, '<response><record note="i" user="1"/></response>'),
	(1, 1, '2027-01-05 04:47:20.900853+00', 200, 'xml-undeclared-prefix', 'record', 'lszDKCu9zmojRdeBlpY0gs', NULL, '<response><record note="bare" user="1"/></response>'),
	(1, 1, '2027-01-05 04:47:20.911056+00', 200, 'xml-foreign-prefix', 'record', 'CWEQTOQH5OHj3iUfjr0NX1', NULL, '<response><record note="foreign" user="1"/></response>'),
	(1, 1, '2027-01-05 04:47:20.935886+00', 200, 'xml-wrapped-list', 'record', 'wZ5iriKwuls0PVB314iUIk', NULL, '<response><record note="two" user="1"><lines><line sku="a" count="1"/><line sku="b" count="2"/></lines></record></response>'),
	(1, 1, '2027-01-05 04:47:20.946542+00', 200, 'xml-wrapped-list-of-one', 'record', 'yIeTcQA9fveaHFrFSDMotV', NULL, '<response><record note="one" user="1"><lines><line sku="a" count="1"/></lines></record></response>'),
	(1, 1, '2027-01-05 04:47:20.95351+00', 200, 'xml-wrapped-list-of-none', 'record', '3d-MGopdFUjf5JfpnIKkeW', NULL, '<response><record note="none" user="1"><lines/></record></response>'),
	(1, 1, '2027-01-05 04:47:20.959142+00', 200, 'xml-repeated', 'record', 'P5gUWB2IroEXAjjljZj9tO', NULL, '<response><record note="prices" user="1"><prices>1.5</prices><prices>1000</prices></record></response>'),
	(1, 1, '2027-01-05 04:47:20.965975+00', 200, 'xml-windows-1250', 'record', 'Xz_D1jh5LA1oFapJtJObNC', NULL, '<response><record note="Žluťoučký" user="1"/></response>'),
	(1, 1, '2027-01-05 04:47:20.975234+00', 200, 'xml-charset', 'record', 'Xz_D1jh5LA1oFapJtJObNC', NULL, '<response><record note="Žluťoučký" user="1"/></response>'),
	(1, 1, '2027-01-05 04:47:20.982383+00', 200, 'xml-utf-16', 'record', 'Xz_D1jh5LA1oFapJtJObNC', NULL, '<response><record note="Žluťoučký" user="1"/></response>'),
	(1, 1, '2027-01-05 04:47:20.992762+00', 200, 'xml-headers', 'record', '1yF78_3_Y6lR8tnD4SRFkF', '{"a":"ž","b":2,"c":false}', '<response><record note="headers" user="1"/></response>'),
	(1, 1, '2027-01-05 04:47:21.009433+00', 409, 'xml-refused', 'record', 'YNY6t9SpizznL6-RK2GM1L', NULL, '<response><error code="no-thanks" descr="Děkuji, ne"/></response>'),
	(1, 1, '2027-01-05 04:47:21.015357+00', 200, 'json-plain', 'record', 'aSqsEGCZOoeKSFYLRgDtUg', NULL, '{"note":"ž\n😀","user":1,"memo":null}'),
	(1, 1, '2027-01-05 04:47:21.019407+00', 200, 'json-decimals', 'record', 'E_UMXGuVozHm_Mq_B_AV5l', NULL, '{"note":"decimals","user":1,"memo":null,"prices":[0.30000000000000004,1234567.123456789,19.99,1,1e+21,1e-7,0]}'),
	(1, 1, '2027-01-05 04:47:21.024846+00', 200, 'json-numbers-as-text', 'record', '_45cMWHOpp-v7S3cc_b1D3', NULL, '{"note":"9007199254740993","user":1,"memo":"24.989999999999998"}'),
	(1, 1, '2027-01-05 04:47:21.033027+00', 200, 'json-utf-16', 'record', 'dzsqqAoAOxIAHqMpxIIX0n', NULL, '{"note":"Žluťoučký","user":1,"memo":null}'),
	(1, 1, '2027-01-05 04:47:21.040571+00', 200, 'json-headers', 'record', 'Lqm_4lcnd32fCSCNS-EZTw', '{"a":"ž","b":2,"c":false}', '{"note":"headers","user":1,"memo":null}'),
	(1, 1, '2027-01-05 04:47:21.052329+00', 409, 'json-refused', 'record', 'UmnwACRgKHR9bsCYxYr4wk', NULL, '{"error":{"code":"no-thanks","message":"Děkuji, ne"}}'),
	(1, 1, '2027-01-05 04:47:21.060668+00', 200, 'json-publishes', 'record', 'VrXp3bzzSZzh0VdD0FOKI-', NULL, '{"note":"sent","user":1,"memo":null}'),
	(1, 1, '2027-01-05 04:47:21.072004+00', 200, 'id with ž, '' and \', 'record', 'JsiefGg_ELNNRHIusWA2su', NULL, '{"note":"odd id","user":1,"memo":null}'),
	(2000000005, 2000000005, '2027-01-05 04:47:21.088034+00', 200, 'automatic-user', 'record', 'glcy4M55mD7w9wD0kAJ8VN', NULL, '{"note":"bob","user":2000000005,"memo":null}'),
	(2000000003, 42, '2027-01-05 04:47:21.106064+00', 200, 'on-behalf-of', 'record', 'GKQ2X0icH7TcfbCEE1yWOf', NULL, '{"note":"for 42","user":42,"memo":null}'),
	(2000000005, 2000000005, '2027-01-05 04:47:21.118379+00', 403, 'no-right', 'admin-unlock', 'pZPZaWZ74IOvfPBdYh2Oti', NULL, '<response><error code="forbidden" descr="The operation admin-unlock needs the right r_admin or r_unlock."/></response>'),
	(1, 1, '2027-01-05 04:47:21.130596+00', 200, 'lock-for-ever', 'general-lock', 'lCMb8LlKsDxiXJ0Q_VqiYv', '{"fence":"1"}', '<response><general-lock id="1" doc-type="invoice" lock="true" status="ok"/></response>'),
	(1, 1, '2027-01-05 04:47:21.137694+00', 200, 'lock-with-holder', 'general-lock', 'jqVo0EzLTMVEEBXRwXuHFQ', '{"fence":"3"}', '<response><general-lock id="9223372036854775807" doc-type="" lock="true" status="ok"/></response>'),
	(1, 1, '2027-01-05 04:47:21.145828+00', 200, 'lock-expired', 'general-lock', 'x2B1V8kosH4EfH7-ey-CMx', '{"fence":"5"}', '<response><general-lock id="3" doc-type="" lock="true" status="ok"/></response>'),
	(2000000005, 2000000005, '2027-01-05 04:47:21.157143+00', 200, 'lock-denied', 'general-lock', 'lCMb8LlKsDxiXJ0Q_VqiYv', NULL, '<response><general-lock id="1" doc-type="invoice" lock="true" status="fail" descr="Zaznam zamcen jinym uzivatelem"/></response>'),
	(1, 1, '2027-01-05 04:47:21.166683+00', 200, 'lock-to-free', 'general-lock', 'LNZ2ITcqaVa1ZqRhSKey6L', '{"fence":"9"}', '{"id":"4","doc-type":"","lock":"true","status":"ok"}'),
	(1, 1, '2027-01-05 04:47:21.17469+00', 200, 'lock-freed', 'general-lock', 'rOuLS-mNx99fpH3GeOrCfw', NULL, '{"id":"4","doc-type":"","lock":"false","status":"ok"}'),
	(2000000005, 2000000005, '2027-01-05 04:47:21.186261+00', 200, 'lock-to-force', 'general-lock', 'VFHHIViu-wIV7bygFacSjt', '{"fence":"12"}', '<response><general-lock id="5" doc-type="" lock="true" status="ok"/></response>'),
	(2, 2, '2027-01-05 04:47:21.195298+00', 200, 'lock-forced', 'admin-unlock', 'QtO0kPsvJssTtgZjUrD78q', NULL, '<response><admin-unlock id="5" doc-type="" userid="2000000005" status="ok"/></response>'),
	(1, 1, '2027-01-05 04:47:21.203038+00', 200, 'ticket-forgotten', 'ticket-issue', 'Ly9eM-JAAtaOibxOhYHki3', NULL, '{"ticket":"65f9e583-e950-4073-8168-2485ef011dfc","scope":"form","untildate":"2027-01-05","untiltime":"05:47:21","status":"ok"}'),
	(1, 1, '2027-01-05 04:47:21.214168+00', 200, 'ticket-used-first', 'ticket-issue', 'Ly9eM-JAAtaOibxOhYHki3', NULL, '{"ticket":"61927edb-e660-4c32-8105-e78df4607c9a","scope":"form","untildate":"2027-01-05","untiltime":"05:47:21","status":"ok"}'),
	(1, 1, '2027-01-05 04:47:21.220478+00', 200, 'ticket-used-last', 'ticket-issue', 'Ly9eM-JAAtaOibxOhYHki3', NULL, '{"ticket":"ff98d581-b6f8-4755-b2fd-d4e5bdf0ef20","scope":"form","untildate":"2027-01-05","untiltime":"05:47:21","status":"ok"}'),
	(1, 1, '2027-01-05 04:47:21.229576+00', 200, 'ticket-unspent', 'ticket-issue', 'Ly9eM-JAAtaOibxOhYHki3', NULL, '{"ticket":"04309aa2-97f7-4bbd-95e4-cca62e5d561c","scope":"form","untildate":"2027-01-05","untiltime":"05:47:21","status":"ok"}'),
	(1, 1, '2027-01-05 04:47:21.236931+00', 200, 'ticket-expired', 'ticket-issue', 'kwL6eORBKBFEVGbn-xGcMN', NULL, '{"ticket":"f74e51e8-f95b-42dc-9761-fde1b590d60f","scope":"form","untildate":"2027-01-05","untiltime":"04:47:22","status":"ok"}'),
	(1, 1, '2027-01-05 04:47:21.248981+00', 200, 'spend-forgotten', 'guarded', 'llqhdokinwbxeEM1xxN4qQ', NULL, '{"note":"forgotten","user":1,"memo":null}'),
	(1, 1, '2027-01-05 04:47:21.259895+00', 200, 'spend-first', 'ticket-use', 'htuq8fKrj9Tk8uawYgSbCV', NULL, '<response><ticket-use ticket="61927edb-e660-4c32-8105-e78df4607c9a" scope="form" status="ok"/></response>'),
	(1, 1, '2027-01-05 04:47:21.266611+00', 200, 'spend-last', 'guarded', 'vcBDnJNrOYDRwAmFdYph_s', NULL, '{"note":"used-last","user":1,"memo":null}'),
	(1, 1, '2027-01-05 04:47:21.274643+00', 409, 'spend-again', 'guarded', 'vcBDnJNrOYDRwAmFdYph_s', NULL, '{"error":{"code":"ticket-used","message":"The ticket has been used already"}}'),
	(1, 1, '2027-01-05 04:47:21.290822+00', 200, 'one-way', 'record', 'dm8s_1Eu8RAAI4DC-vsQSA', NULL, '{"note":"one-way","user":1,"memo":null}'),
	(2000000004, 2000000004, '2027-01-05 04:47:21.810737+00', 200, 'january:ZVpax1X32S5_E1I9NOec:1', 'record', 'Bvk9wPXPK2b2Gny1od5eKG', NULL, '{"note":"equal","user":2000000004,"memo":null}'),
	(2000000004, 2000000004, '2027-01-05 04:47:21.818333+00', 200, 'january:ZVpax1X32S5_E1I9NOec:2', 'record', 'Bvk9wPXPK2b2Gny1od5eKG', NULL, '{"note":"equal","user":2000000004,"memo":null}'),
	(2000000004, 42, '2027-01-05 04:47:21.825217+00', 200, 'january:sktr-c44fXdzh47u3dAk:1', 'record', 'Bvk9wPXPK2b2Gny1od5eKG', NULL, '{"note":"equal","user":42,"memo":null}'),
	(2000000004, 2000000004, '2027-01-05 04:47:21.832047+00', 200, 'january:lo29RXHka2FHeghaSl5S:1', 'record', 'Bvk9wPXPK2b2Gny1od5eKG', NULL, '{"note":"equal","user":2000000004,"memo":null}'),
	(2000000004, 2000000004, '2027-01-05 04:47:21.840831+00', 200, 'january:lI4i2cMWnS9MkYYt7oJF:1', 'record', 'FCTIpzcsHK9D8EjBLNs6mT', NULL, '{"note":"decimals","user":2000000004,"memo":null,"prices":[0.30000000000000004,1e+21]}'),
	(2000000004, 2000000004, '2027-01-05 04:47:21.84787+00', 200, 'batch-own-id', 'record', 'ZpBnJ0t6ZYE68KGjc42l4e', NULL, '{"note":"own id","user":2000000004,"memo":null}'),
	(2000000004, 2000000004, '2027-01-05 04:47:21.855603+00', 200, 'january:UEgFoB90_qK3JeRP7GQs:1', 'general-lock', 'IVRVPpzRkJ9aU6Z4eDBa3-', '{"fence":"15"}', '{"id":"6","doc-type":"","lock":"true","status":"ok"}'),
	(2000000004, 2000000004, '2027-01-05 04:47:21.862866+00', 200, 'january:vcSlgrSGw4AF46vgXgid:1', 'record', '37GStRu22qk4LBJZHL3pBJ', NULL, '<response><record note="type" user="2000000004"/></response>'),
	(2000000004, 2000000004, '2027-01-05 04:47:21.872588+00', 200, 'january:AZgHpaeFLYKQZOk4s0pz:1', 'record', 'giEeA6R3YSk5Zzd2_y2oY9', NULL, '<response><record note="location" user="2000000004"/></response>'),
	(2000000004, 2000000004, '2027-01-05 04:47:21.894291+00', 200, 'january:KaJ9PYSSEje_9pD_3fMn:1', 'record', 'fMKuQVK55WrYNQarmnGvlv', NULL, '<response><record note="lang" user="2000000004"/></response>'),
	(2000000004, 2000000004, '2027-01-05 04:47:21.90635+00', 200, 'january:opl4c2Px5Lv3VeDHVk_v:1', 'record', 'cp0Wq2STxipAARXTrWhAc6', NULL, '<response><record note="nil" user="2000000004"/></response>'),
	(2000000004, 2000000004, '2027-01-05 04:47:21.915804+00', 200, 'january:mjBxxq_-VRvjMGBjFr2A:1', 'record', 'gOMbjJfjDv1sGPt9OkMX9q', NULL, '<response><record note="nil" user="2000000004"/></response>'),
	(2000000004, 2000000004, '2027-01-05 04:47:21.928398+00', 200, 'january:VbkPcq-ttNwJDD28lrw-:1', 'record', '5jsdLePbF9oFq2Qd_ooiMR', NULL, '<response><record note="i" user="2000000004"/></response>'),
	(2000000004, 2000000004, '2027-01-05 04:47:21.937706+00', 200, 'january:WM1A6gQJO28nxnw3EPOv:1', 'record', 'wZ5iriKwuls0PVB314iUIk', NULL, '<response><record note="two" user="2000000004"><lines><line sku="a" count="1"/><line sku="b" count="2"/></lines></record></response>'),
	(2000000004, 2000000004, '2027-01-05 04:47:21.94407+00', 409, 'january:bcj8T5l8f-6Bf9XBiycm:1', 'record', 'zy5Zsy7KPvkxwfXoWtR2b0', NULL, '{"error":{"code":"no-thanks","message":"Děkuji, ne"}}'),
	(2000000004, 2000000004, '2027-01-05 04:47:23.276561+00', 200, 'retry:1ucVKSs5E7RkNfccG4MR', 'record', 'zy5Zsy7KPvkxwfXoWtR2b0', NULL, '{"note":"second attempt","user":2000000004,"memo":null}'),
	(1, 1, '2027-01-05 04:47:23.951375+00', 200, 'parks-undeliverable', 'record', 'C_KEthHpC2_D7BEaWm7-VK', NULL, '{"note":"undeliverable","user":1,"memo":null}'),
	(1, 1, '2027-01-05 04:47:23.954257+00', 200, 'parks-unroutable', 'record', 'sn5CG_DSDSUOc22CeNlmqh', NULL, '{"note":"unroutable","user":1,"memo":null}'),
	(1, 1, '2027-01-05 04:47:23.958283+00', 200, 'parked-reply-refused', 'record', 'S6M0KOKux82ZloUhUkZst_', NULL, '{"note":"reply refused","user":1,"memo":null}'),
	(1, 1, '2027-01-05 04:47:25.326707+00', 200, 'unsent-attempted', 'record', 'XDOxMvCpKJeZbb5-Vhqu4m', NULL, '{"note":"attempted","user":1,"memo":null}'),
	(2000000004, 2000000004, '2027-01-05 04:47:27.959763+00', 200, 'unsent-new', 'record', 'oJkZqdWHd0ezTBbl8ZpiDl', NULL, '{"note":"new","user":2000000004,"memo":null}');
INSERT INTO reprise_data.rights VALUES
	(2, 'r_unlock'),
	(2000000003, 'r_delegate'),
	(2000000004, 'r_delegate');
INSERT INTO reprise_data.ticket_slots VALUES
	(1, 0, 5, 2, false, 'form'),
	(1, 1, 3, 2, true, 'form');
INSERT INTO reprise_data.tickets VALUES
	('04309aa2-97f7-4bbd-95e4-cca62e5d561c', 1, 4, '2027-01-05 05:47:21.229+00', false, 'form'),
	('f74e51e8-f95b-42dc-9761-fde1b590d60f', 1, 5, '2027-01-05 04:47:22.236+00', false, 'form'),
	('61927edb-e660-4c32-8105-e78df4607c9a', 1, 2, NULL, true, 'form'),
	('ff98d581-b6f8-4755-b2fd-d4e5bdf0ef20', 1, 3, NULL, true, 'form');
INSERT INTO reprise_data.waiting VALUES
	(3, 'sample.requests', '{"contentType":"application/json","headers":{},"deliveryMode":2,"messageId":"waiting-paused-1","type":"ordered","userId":"alice"}', '\x7b226e6f7465223a227061757365642031227d', '2027-01-05 04:47:25.325017+00', 'ordered', NULL, 0, 0),
	(4, 'sample.requests', '{"contentType":"application/json","headers":{},"deliveryMode":2,"messageId":"waiting-paused-2","type":"ordered","userId":"alice"}', '\x7b226e6f7465223a227061757365642032227d', '2027-01-05 04:47:25.328968+00', 'ordered', NULL, 0, 0),
	(5, 'sample.requests', '{"contentType":"application/json","headers":{},"deliveryMode":2,"messageId":"waiting-paused-3","type":"ordered","userId":"alice"}', '\x7b226e6f7465223a227061757365642033227d', '2027-01-05 04:47:25.328968+00', 'ordered', NULL, 0, 0),
	(2, 'sample.requests', '{"headers":{},"deliveryMode":2,"replyTo":"sample.requests.full","messageId":"waiting-leased","userId":"alice"}', '\x3c7265717565737420786d6c6e733a7873693d22687474703a2f2f7777772e77332e6f72672f323030312f584d4c536368656d612d696e7374616e6365223e3c7265636f7264207873693a747970653d22436f6d70616e7922206e6f74653d226c6561736564222074726f75626c653d2268616e67222f3e3c2f726571756573743e', '2027-01-05 04:47:31.471867+00', NULL, '8c773713-6ca3-48b2-a266-e72a1e05d080', 0, 0),
	(6, 'sample.requests', '{"contentType":"application/json","headers":{"bytes":{"type":"Buffer","data":[0]}},"deliveryMode":2,"messageId":"waiting-retry","type":"record","userId":"alice"}', '\x7b226e6f7465223a227265747279222c2274726f75626c65223a227468726f77227d', '2027-01-05 04:47:28.572379+00', NULL, NULL, 3, 0);
INSERT INTO reprise_data.worker_samples VALUES
	('2027-01-05 04:46:55.225256+00', '946bd703-b1f1-402f-890d-09267a8d1a5c', 'host:14171', 'not ready', 13, '{}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{},"ordered":{},"guarded":{},"(unknown)":{}}'),
	('2027-01-05 04:46:56.794447+00', '946bd703-b1f1-402f-890d-09267a8d1a5c', 'host:14171', 'stopped', 1569, '{}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{"ok":1,"refused":1,"durationMs":30.759826999999973},"ordered":{},"guarded":{},"(unknown)":{}}'),
	('2027-01-05 04:46:57.646404+00', '7d968bf3-b0f8-4596-85db-d28fe7e0b599', 'host:14201', 'not ready', 15, '{"sample.requests":1}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{},"ordered":{},"guarded":{},"(unknown)":{}}'),
	('2027-01-05 04:46:59.061991+00', '5d19a776-b73f-4c21-99e0-de816a89916a', 'host:14221', 'not ready', 35, '{"sample.requests":1}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{},"ordered":{},"guarded":{},"(unknown)":{}}'),
	('2027-01-05 04:47:00.142046+00', '190573c8-ab46-4672-b01d-f4753d22ad43', 'host:14238', 'not ready', 18, '{"sample.requests":0}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{},"ordered":{},"guarded":{},"(unknown)":{}}'),
	('2027-01-05 04:47:02.127428+00', '190573c8-ab46-4672-b01d-f4753d22ad43', 'host:14238', 'ready', 1986, '{"sample.requests":0}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{},"ordered":{},"guarded":{},"(unknown)":{}}'),
	('2027-01-05 04:47:04.757985+00', 'f88ac4d1-3dde-4954-9263-e8187399ea18', 'host:14346', 'not ready', 8, '{"sample.requests":0}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{},"ordered":{},"guarded":{},"(unknown)":{}}'),
	('2027-01-05 04:47:06.747239+00', 'f88ac4d1-3dde-4954-9263-e8187399ea18', 'host:14346', 'ready', 1997, '{"sample.requests":0}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{},"ordered":{},"guarded":{},"(unknown)":{}}'),
	('2027-01-05 04:47:09.773694+00', 'eab092e9-1ecc-433e-b187-51e148dc9b3a', 'host:14444', 'not ready', 11, '{"sample.requests":0}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{},"ordered":{},"guarded":{},"(unknown)":{}}'),
	('2027-01-05 04:47:11.767567+00', 'eab092e9-1ecc-433e-b187-51e148dc9b3a', 'host:14444', 'ready', 1994, '{"sample.requests":0}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{},"ordered":{},"guarded":{},"(unknown)":{}}'),
	('2027-01-05 04:47:14.712536+00', '28dc423c-b57b-41a7-862b-6c8d192fe843', 'host:14552', 'not ready', 6, '{"sample.requests":0}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{},"ordered":{},"guarded":{},"(unknown)":{}}'),
	('2027-01-05 04:47:16.707261+00', '28dc423c-b57b-41a7-862b-6c8d192fe843', 'host:14552', 'ready', 1998, '{"sample.requests":0}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{},"ordered":{},"guarded":{},"(unknown)":{}}'),
	('2027-01-05 04:47:19.667025+00', '28dc423c-b57b-41a7-862b-6c8d192fe843', 'host:14552', 'stopped', 958, '{}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{"failed":1,"durationMs":27.16052800000034},"ordered":{},"guarded":{},"(unknown)":{}}'),
	('2027-01-05 04:47:20.663445+00', '8f7f34d0-6ab0-41eb-a50a-d9cab7b438dc', 'host:14617', 'not ready', 19, '{"sample.requests":0}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{},"ordered":{},"guarded":{},"(unknown)":{}}'),
	('2027-01-05 04:47:21.972476+00', '8f7f34d0-6ab0-41eb-a50a-d9cab7b438dc', 'host:14617', 'stopped', 1310, '{}', '{"general-lock":{"ok":8,"durationMs":38.127645000000484},"admin-unlock":{"ok":1,"refused":1,"durationMs":9.906434999999874},"ticket-issue":{"ok":5,"durationMs":20.45166399999971},"ticket-use":{"ok":1,"durationMs":5.124459999999999},"record":{"ok":47,"replayed":1,"refused":3,"durationMs":264.592281000001},"ordered":{},"guarded":{"ok":2,"refused":1,"durationMs":18.620290000000068},"(unknown)":{}}'),
	('2027-01-05 04:47:22.709459+00', '054a7ba2-9403-4ae0-a00b-62fb4cb6d09b', 'host:14664', 'not ready', 19, '{"sample.requests":0}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{},"ordered":{},"guarded":{},"(unknown)":{}}'),
	('2027-01-05 04:47:23.300689+00', '054a7ba2-9403-4ae0-a00b-62fb4cb6d09b', 'host:14664', 'stopped', 593, '{}', '{"general-lock":{"replayed":1,"durationMs":1.7475939999999355},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{"ok":1,"replayed":14,"durationMs":50.135321000000204},"ordered":{},"guarded":{},"(unknown)":{}}'),
	('2027-01-05 04:47:23.856042+00', '96474452-7690-45e0-b2d3-8a5a440a3a5a', 'host:14705', 'not ready', 11, '{"sample.requests":0}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{},"ordered":{},"guarded":{},"(unknown)":{}}'),
	('2027-01-05 04:47:23.993204+00', '96474452-7690-45e0-b2d3-8a5a440a3a5a', 'host:14705', 'stopped', 139, '{}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{"ok":3,"refused":1,"failed":1,"durationMs":232.31620899999984},"ordered":{},"guarded":{},"(unknown)":{"refused":2,"durationMs":46.024115999999935}}'),
	('2027-01-05 04:47:24.64087+00', '4f65f43b-08db-4b76-bee8-c64592afbe12', 'host:14737', 'not ready', 8, '{"sample.requests":0}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{},"ordered":{},"guarded":{},"(unknown)":{}}'),
	('2027-01-05 04:47:25.234468+00', 'f3f69976-5f5f-40ef-b79a-591e8fb3191f', 'host:14751', 'not ready', 13, '{"sample.requests":1}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{},"ordered":{},"guarded":{},"(unknown)":{}}'),
	('2027-01-05 04:47:27.223512+00', 'f3f69976-5f5f-40ef-b79a-591e8fb3191f', 'host:14751', 'ready', 1990, '{"sample.requests":0}', '{"general-lock":{},"admin-unlock":{},"ticket-issue":{},"ticket-use":{},"record":{"ok":1,"failed":2,"durationMs":30.544007999999963},"ordered":{"unavailable":3,"durationMs":53.00919500000009},"guarded":{},"(unknown)":{}}');
SELECT pg_catalog.setval('reprise_data.fences', 16, true);
SELECT pg_catalog.setval('reprise_data.forced_unlocks_id_seq', 1, true);
SELECT pg_catalog.setval('reprise_data.outbox_id_seq', 15, true);
SELECT pg_catalog.setval('reprise_data.parked_id_seq', 9, true);
SELECT pg_catalog.setval('reprise_data.user_numbers', 2000000005, true);
SELECT pg_catalog.setval('reprise_data.waiting_id_seq', 6, true);
ALTER TABLE ONLY reprise_data.forced_unlocks
    ADD CONSTRAINT forced_unlocks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY reprise_data.locks
    ADD CONSTRAINT locks_pkey PRIMARY KEY (id, doc_type);
ALTER TABLE ONLY reprise_data.logins
    ADD CONSTRAINT logins_pkey PRIMARY KEY (login);
ALTER TABLE ONLY reprise_data.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (name);
ALTER TABLE ONLY reprise_data.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY reprise_data.parked
    ADD CONSTRAINT parked_pkey PRIMARY KEY (id);
ALTER TABLE ONLY reprise_data.paused
    ADD CONSTRAINT paused_pkey PRIMARY KEY (operation);
ALTER TABLE ONLY reprise_data.replies
    ADD CONSTRAINT replies_pkey PRIMARY KEY (request_id, operation, sender, user_id);
ALTER TABLE ONLY reprise_data.rights
    ADD CONSTRAINT rights_pkey PRIMARY KEY (user_id, name);
ALTER TABLE ONLY reprise_data.ticket_slots
    ADD CONSTRAINT ticket_slots_pkey PRIMARY KEY (user_id, scope, used);
ALTER TABLE ONLY reprise_data.tickets
    ADD CONSTRAINT tickets_pkey PRIMARY KEY (ticket);
ALTER TABLE ONLY reprise_data.waiting
    ADD CONSTRAINT waiting_pkey PRIMARY KEY (id);
ALTER TABLE ONLY reprise_data.worker_samples
    ADD CONSTRAINT worker_samples_pkey PRIMARY KEY (sampled_at, worker);
CREATE INDEX outbox_sent ON reprise_data.outbox USING btree (sent_at) WHERE (sent_at IS NOT NULL);
CREATE INDEX outbox_unsent ON reprise_data.outbox USING btree (id) WHERE (sent_at IS NULL);
CREATE INDEX parked_crashes ON reprise_data.parked USING btree (operation) WHERE (cause = 'crash'::text);
CREATE UNIQUE INDEX parked_digest ON reprise_data.parked USING btree (digest);
CREATE INDEX parked_request ON reprise_data.parked USING btree (request_id);
CREATE INDEX replies_cleared ON reprise_data.replies USING btree (processed_at) WHERE (body IS NULL);
CREATE INDEX replies_kept ON reprise_data.replies USING btree (processed_at) WHERE (body IS NOT NULL);
CREATE INDEX tickets_expiry ON reprise_data.tickets USING btree (expires_at) WHERE (expires_at IS NOT NULL);
CREATE INDEX tickets_slot ON reprise_data.tickets USING btree (user_id, scope, used, "position");
CREATE INDEX waiting_due ON reprise_data.waiting USING btree (due_at, id) WHERE (paused_operation IS NULL);
CREATE INDEX waiting_paused ON reprise_data.waiting USING btree (paused_operation, id) WHERE (paused_operation IS NOT NULL);
