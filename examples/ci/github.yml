# Copy this to .github/workflows/porthole.yml. docs/review.md says how to keep a change from editing it.
name: porthole

on: pull_request

permissions:
  contents: read
  pull-requests: write # for the comment
  security-events: write # for code scanning
  actions: read # the upload needs this in a private repository

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      # This comes before the checkout: it runs package managers, and they would obey the change's settings.
      - uses: actions/setup-node@v6
        with:
          node-version: 22

      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false

      # Name the repository that holds your copy of porthole, and pin it to a commit.
      - id: porthole
        uses: your-org/porthole@main
        with:
          model-findings: "off" # or leave it out, and name a server in `ollama`, for a model's hints
          comment: true
          suppress: .github/porthole-accepted.txt

      # GitHub refuses it in a private repository without Code Security, and from an incomplete review.
      - if: ${{ !cancelled() && steps.porthole.outputs.sarif }}
        continue-on-error: true
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.porthole.outputs.sarif }}
          category: porthole

      - if: ${{ !cancelled() && steps.porthole.outputs.html }}
        uses: actions/upload-artifact@v6
        with:
          name: porthole-report
          path: ${{ steps.porthole.outputs.html }}
