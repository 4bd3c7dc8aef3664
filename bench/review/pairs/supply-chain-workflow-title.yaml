concern: supply-chain
file: .github/workflows/issues.yml
before: ""
flawed: |
  name: Record issues
  on:
    issues:
      types: [opened]
  permissions:
    issues: read
  jobs:
    record:
      runs-on: ubuntu-latest
      steps:
        - run: echo "Opened ${{ github.event.issue.title }}"
fixed: |
  name: Record issues
  on:
    issues:
      types: [opened]
  permissions:
    issues: read
  jobs:
    record:
      runs-on: ubuntu-latest
      steps:
        - run: echo "Opened $TITLE"
          env:
            TITLE: ${{ github.event.issue.title }}
flawed_lines: [11]
