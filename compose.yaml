# A worker with both servers:  REPRISE_PASSWORD=... docker compose up --build
# The password goes into URLs, so use letters and digits. The servers keep the one of their first start.
name: reprise

services:
  worker:
    build: .
    init: true
    restart: unless-stopped
    # Longer than a handler's default timeout, so that started requests can finish.
    stop_grace_period: 45s
    environment:
      AMQP_URL: amqp://reprise:${REPRISE_PASSWORD:?choose a password for both servers}@rabbitmq
      DATABASE_URL: postgres://worker:${REPRISE_PASSWORD}@postgres/reprise
    depends_on:
      postgres: { condition: service_healthy }
      rabbitmq: { condition: service_healthy }
    ports: ['127.0.0.1:9464:9464']

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: worker
      POSTGRES_DB: reprise
      POSTGRES_PASSWORD: ${REPRISE_PASSWORD}
    healthcheck:
      # Over TCP, for during its first start the image runs a temporary server on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=worker, --dbname=reprise]
      interval: 2s
      retries: 30
    ports: ['127.0.0.1:5432:5432']
    volumes: ['postgres:/var/lib/postgresql']

  rabbitmq:
    image: rabbitmq:4.4
    restart: unless-stopped
    # The node's data is filed under its host name. With a random one, a new container would start empty.
    hostname: rabbitmq
    environment:
      RABBITMQ_DEFAULT_USER: reprise
      RABBITMQ_DEFAULT_PASS: ${REPRISE_PASSWORD}
    healthcheck:
      # Not rabbitmq-diagnostics: run as root before the server, it would leave a cookie that the server cannot read.
      test: [CMD, bash, -c, ': < /dev/tcp/127.0.0.1/5672']
      interval: 5s
      retries: 24
    ports: ['127.0.0.1:5672:5672']
    volumes: ['rabbitmq:/var/lib/rabbitmq']

volumes:
  postgres:
  rabbitmq:
