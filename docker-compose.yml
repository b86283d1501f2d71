# Needs FARM_ADDRESS and POSTGRES_PASSWORD in a file named .env; see docs/deploying.md.
name: hoofwatch

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

services:
  hoofwatch:
    <<: *service
    build: .
    init: true
    env_file: .env
    environment:
      HOOFWATCH_DATABASE_URL: postgresql://hoofwatch@database/hoofwatch
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a database password}
      HOOFWATCH_PUBLIC_URL: https://${FARM_ADDRESS:?give this box's name or address}
      HOOFWATCH_INCOMING_DIR: /srv/hoofwatch/incoming
      # No port is published, so only the other containers can connect.
      HOOFWATCH_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
    volumes:
      - data:/data
      - backups:/backups
      # The host's folder that recorders write to; see docs/cameras.md.
      - ${INCOMING_FOLDER:-/srv/hoofwatch/incoming}:/srv/hoofwatch/incoming:ro
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    stop_grace_period: 30s
    depends_on:
      database:
        condition: service_healthy

  database:
    <<: *service
    image: postgres:15
    environment:
      POSTGRES_USER: hoofwatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a database password}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hoofwatch]
      interval: 5s
      retries: 12

  tls:
    <<: *service
    image: caddy:2
    environment:
      FARM_ADDRESS: ${FARM_ADDRESS:?give this box's name or address}
      HOOFWATCH_UPSTREAM: hoofwatch:8000
    ports:
      - "443:443"
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
      interval: 30s
    depends_on: [hoofwatch]

volumes:
  backups:
  certificates:
  data:
  database:
