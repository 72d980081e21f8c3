"""A resending caller on pika. Usage: python3 caller.py [REQUEST_ID]"""

import os
import random
import sys
import time
import uuid

import pika

BROKER = pika.URLParameters(os.environ.get("AMQP_URL", "amqp://guest:guest@localhost"))
LOGIN = os.environ.get("REPRISE_AMQP_LOGIN", BROKER.credentials.username)
QUEUE = os.environ.get("REPRISE_QUEUE", "reprise.requests")
REPLY_TO = "amq.rabbitmq.reply-to"


def attempt(body, properties, wait):
    """Sends one copy on a connection of its own. Returns (headers, body), or None after `wait` seconds."""
    replies = []
    with pika.BlockingConnection(BROKER) as connection:
        channel = connection.channel()
        channel.basic_consume(REPLY_TO, lambda _c, _m, reply, text: replies.append((reply.headers, text)), auto_ack=True)
        channel.basic_publish("", QUEUE, body.encode(), properties)
        deadline = time.monotonic() + wait
        while not replies and time.monotonic() < deadline:
            connection.process_data_events(max(0, deadline - time.monotonic()))
    return replies[0] if replies else None


def call(body, request_id):
    now = int(time.time())
    # The same on every copy: that is what makes a resend safe.
    properties = pika.BasicProperties(
        message_id=request_id,
        user_id=LOGIN,
        timestamp=now,
        headers={"sent-at": now},
        content_type="application/xml",
        reply_to=REPLY_TO,
        delivery_mode=2,
    )
    for wait in (1, 2, 4, 8, 16):
        try:
            reply = attempt(body, properties, wait)
            if reply and reply[0]["status"] != 503:
                return reply
        except pika.exceptions.AMQPConnectionError as error:
            print(repr(error), file=sys.stderr)
        time.sleep(random.uniform(0, wait / 2))
    raise TimeoutError(f"The outcome is unknown. Resend with the id {request_id}")


if __name__ == "__main__":
    request = '<request><general-lock id="7" doc-type="invoice" lock="true" timeout="60"/></request>'
    headers, body = call(request, sys.argv[1] if len(sys.argv) > 1 else str(uuid.uuid4()))
    print(headers["status"], "replayed" if headers.get("replayed") else "new", body.decode())
