# From the repository's root, with the Slack tokens in .env: docker compose -f deploy/compose.yaml up -d
name: k8snotes

services:
  bot:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    env_file: ../.env
    environment: # These win over .env, which may be meant for the host.
      REDIS_URL: redis://redis:6379/0
      PORT: "3000"
      K8SNOTES_HOST: "::"
      K8SNOTES_DATA_DIR: /var/lib/k8snotes
    ports:
      - 127.0.0.1:3000:3000 # For a TLS proxy, or for Prometheus. Socket Mode needs no way in.
    volumes:
      - index:/var/lib/k8snotes
    tmpfs:
      - /tmp
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    init: true
    mem_limit: 512m
    stop_grace_period: 30s # The bot drains for up to 25 s, and Docker would wait for 10.
    restart: unless-stopped
    depends_on:
      redis:
        condition: service_healthy

  redis:
    image: redis:7.4-alpine
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
    restart: unless-stopped

volumes:
  index:
  redis:
