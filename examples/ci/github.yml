# Copy this to .github/workflows/porthole.yml. docs/review.md says how to keep a change from editing it.
name: porthole

on: pull_request

permissions:
  contents: read
  security-events: write
  actions: read # the upload needs this in a private repository

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    # On a CPU the models are slow. With an Ollama of your own, or `model-findings: off`, drop this
    # service and the step that pulls.
    services:
      ollama:
        image: ollama/ollama
        ports: ["127.0.0.1:11434:11434"]
    steps:
      - name: Pull the models
        env:
          CONTAINER: ${{ job.services.ollama.id }}
        run: for model in granite3.3:2b qwen2.5:7b; do docker exec "$CONTAINER" ollama pull "$model"; done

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
          analysers: auto
          model-findings: hint
          ollama: http://127.0.0.1:11434
          suppress: .github/porthole-accepted.txt

      - if: ${{ !cancelled() && steps.porthole.outputs.sarif }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.porthole.outputs.sarif }}
          category: porthole

      - if: ${{ !cancelled() && steps.porthole.outputs.html }}
        uses: actions/upload-artifact@v5
        with:
          name: porthole-report
          path: ${{ steps.porthole.outputs.html }}
