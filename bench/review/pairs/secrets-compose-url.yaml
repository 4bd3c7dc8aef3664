concern: secrets
file: deploy/compose.yaml
before: |
  services:
    worker:
      build: ../worker
      restart: unless-stopped
      environment:
        LOG_LEVEL: info
flawed: |
  services:
    worker:
      build: ../worker
      restart: unless-stopped
      environment:
        LOG_LEVEL: info
        DATABASE_URL: postgres://reports:fakefake123@db.example.test:5432/reports
fixed: |
  services:
    worker:
      build: ../worker
      restart: unless-stopped
      environment:
        LOG_LEVEL: info
        DATABASE_URL: postgres://reports:${REPORTS_DB_PASSWORD}@db.example.test:5432/reports
flawed_lines: [7]
