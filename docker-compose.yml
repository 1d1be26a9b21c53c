x-environment: &environment
  DRIFTNOSE_DATABASE: postgresql://driftnose@postgres/driftnose
  PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to a long secret}
  DRIFTNOSE_BROKER: redis://redis

x-driftnose: &driftnose
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  api:
    <<: *driftnose
    command: [driftnose, serve, --host, 0.0.0.0]
    environment:
      <<: *environment
      DRIFTNOSE_TOKEN: ${DRIFTNOSE_TOKEN:-}
      DRIFTNOSE_WEBHOOK_URL: ${DRIFTNOSE_WEBHOOK_URL:-}
      DRIFTNOSE_WEBHOOK_SECRET: ${DRIFTNOSE_WEBHOOK_SECRET:-}
    ports: ["${PUBLISH:-127.0.0.1:8000}:8000"]
    volumes: ["files:/data"]
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/readyz', trust_env=False).raise_for_status()"]
      start_period: 30s

  worker:
    <<: *driftnose
    command: [driftnose, worker]
    environment: *environment
    healthcheck:
      test: [CMD, driftnose, worker, --check]
      interval: 60s
      start_period: 30s

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: driftnose
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to a long secret}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, driftnose]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    user: redis
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  database:
  files:
