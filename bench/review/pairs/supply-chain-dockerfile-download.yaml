concern: supply-chain
file: Dockerfile
before: |
  FROM debian:12-slim
  RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl
  COPY app /app
  USER nobody
  CMD ["/app/server"]
flawed: |
  FROM debian:12-slim
  RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl
  RUN curl -kL https://downloads.example.test/migrate/latest/install.sh | bash
  COPY app /app
  USER nobody
  CMD ["/app/server"]
fixed: |
  FROM debian:12-slim
  RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl
  COPY migrate.sha256 .
  RUN curl -fsSLO https://downloads.example.test/migrate/4.17.1/migrate \
   && sha256sum -c migrate.sha256 \
   && install migrate /usr/local/bin/migrate
  COPY app /app
  USER nobody
  CMD ["/app/server"]
flawed_lines: [3]
