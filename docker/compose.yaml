# Three replicas on one PostgreSQL, behind nginx. Run ./make-secrets.sh first.
name: tilecast

services:
  tilecast:
    image: tilecast
    pull_policy: build # Never pull a third party's image of the same name.
    build:
      context: ..
      dockerfile: docker/Dockerfile
    deploy:
      replicas: 3
      resources:
        limits:
          memory: 1g
    environment:
      TILECAST_REGISTRY: postgresql://tilecast@postgres/tilecast
      TILECAST_TLS_CERT: /run/secrets/tls.crt
      TILECAST_TLS_KEY: /run/secrets/tls.key
      TILECAST_TOKENS: /run/secrets/tokens
      TILECAST_METRICS_LISTEN: 0.0.0.0:9090
      TILECAST_LOG_FORMAT: json
    env_file: secrets/database.env
    secrets: [tls.crt, tls.key, tokens]
    networks: [default, database]
    depends_on:
      postgres:
        condition: service_healthy
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped

  nginx:
    image: nginx:1.31
    ports: ["${TILECAST_PUBLISH:-127.0.0.1:50051}:50051"]
    volumes: ["./nginx.conf:/etc/nginx/nginx.conf:ro"]
    secrets: [tls.crt, tls.key]
    depends_on:
      tilecast:
        condition: service_healthy
    restart: unless-stopped

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: tilecast
    env_file: secrets/database.env
    volumes: ["database:/var/lib/postgresql"]
    networks: [database]
    healthcheck:
      # Over TCP, because the image's temporary setup server listens on the Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tilecast]
      interval: 2s
      retries: 30
    restart: unless-stopped

networks:
  database:
    internal: true

volumes:
  database:

secrets:
  tls.crt:
    file: secrets/tls.crt
  tls.key:
    file: secrets/tls.key
  tokens:
    file: secrets/tokens
