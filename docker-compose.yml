# docker compose up --detach --wait
# docker compose run --rm osmq run /data/region.osm.pbf
# docker compose run --rm osmq db url
# docker compose exec web cat /secrets/token

x-osmq: &osmq
  build: .
  init: true
  user: ${OSMQ_UID:-1000}
  environment:
    OSMQ_DB: postgresql://osmq@db/osmq
    OSMQ_PASSWORD_FILE: /secrets/password
    OSMQ_TOKEN_FILE: /secrets/token
    OSMQ_OUTSIDE_ADDRESS: 127.0.0.1:${OSMQ_PORT:-54330}
  volumes:
    - ${OSMQ_DATA:-./data}:/data
    - home:/home/osmq
    - secrets:/secrets:ro
  depends_on:
    db:
      condition: service_healthy

services:
  db:
    build:
      context: docker
      dockerfile: postgis.Dockerfile
    command:
      - postgres
      - --shared_buffers=${OSMQ_SHARED_BUFFERS:-1GB}
      - --maintenance_work_mem=512MB
      - --random_page_cost=1.1
      - --default_toast_compression=lz4
      - --max_locks_per_transaction=1024
      - --wal_level=minimal
      - --max_wal_senders=0
      - --max_wal_size=4GB
      - --client_connection_check_interval=2s
    environment:
      POSTGRES_USER: osmq
      POSTGRES_DB: osmq
      POSTGRES_PASSWORD_FILE: /secrets/password
      OSMQ_TOKEN_FILE: /secrets/token
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C.UTF-8 --locale-provider=builtin --builtin-locale=C.UTF-8 --auth-host=scram-sha-256
    ports:
      - 127.0.0.1:${OSMQ_PORT:-54330}:5432
    volumes:
      - database:/var/lib/postgresql
      - secrets:/secrets
    shm_size: 1gb
    healthcheck:
      # Over TCP, as the server that initialises the database listens on its socket only.
      test: [CMD, pg_isready, --quiet, --host=127.0.0.1, --username=osmq]
      interval: 5s
      retries: 60
    restart: unless-stopped
    stop_grace_period: 1m

  web:
    <<: *osmq
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:${OSMQ_WEB_PORT:-8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      retries: 30
    restart: unless-stopped

  updater:
    <<: *osmq
    command: [update, --every, "${OSMQ_UPDATE_EVERY:-1h}"]
    healthcheck:
      test: [CMD, osmq-entrypoint, status]
      interval: 30s
      start_period: 2m
    restart: unless-stopped

  osmq:
    <<: *osmq
    profiles: [command]

volumes:
  database:
  home:
  secrets:
