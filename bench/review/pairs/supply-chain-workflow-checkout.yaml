concern: supply-chain
file: .github/workflows/preview.yml
before: ""
flawed: |
  name: Preview
  on: pull_request_target
  permissions:
    contents: write
  jobs:
    build:
      runs-on: ubuntu-latest
      steps:
        - uses: actions/checkout@v4
          with:
            ref: ${{ github.event.pull_request.head.sha }}
        - run: npm ci && npm run build
fixed: |
  name: Preview
  on: pull_request
  permissions:
    contents: read
  jobs:
    build:
      runs-on: ubuntu-latest
      steps:
        - uses: actions/checkout@v4
          with:
            persist-credentials: false
        - run: npm ci && npm run build
flawed_lines: [2, 4, 11, 12]
