# One bot with its queue in a SQLite file. From the repository's root, with the
# file that `bot setup` wrote there:
#
#   docker compose --file deploy/compose.sqlite.yml up --build --detach
#
# Put a proxy that provides TLS in front of port 8080.
name: stateward

services:
  bot:
    build: {context: .., target: bot}
    env_file: ../stateward.env
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["queue:/data"]
    read_only: true
    restart: unless-stopped
    stop_grace_period: 30s

volumes:
  queue:
