# Two replicas that share a queue in PostgreSQL. From the repository's root,
# with the file that `bot setup` wrote there and a password of letters and digits:
#
#   POSTGRES_PASSWORD=... docker compose --file deploy/compose.postgres.yml up --build --detach
#
# Put a proxy that provides TLS in front of ports 8080 and 8081.
name: stateward

services:
  bot:
    build: {context: .., target: bot}
    env_file: ../stateward.env
    environment:
      STATEWARD_DATABASE: postgres://stateward:${POSTGRES_PASSWORD:?choose a password}@database/stateward
    deploy: {replicas: 2}
    ports: ["127.0.0.1:8080-8081:8080"]
    depends_on:
      database: {condition: service_healthy}
    read_only: true
    restart: unless-stopped
    stop_grace_period: 30s

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: stateward
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=stateward]
      interval: 5s
    volumes: ["database:/var/lib/postgresql/data"]
    restart: unless-stopped

volumes:
  database:
