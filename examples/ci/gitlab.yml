# Keep this file in another project, and name it as the CI/CD configuration file, so that no change can edit it.
porthole:
  image: node:22
  services: [docker:dind]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    # Name your copy of porthole, and a commit of it.
    PORTHOLE_REPOSITORY: https://gitlab.example.com/your-group/porthole.git
    PORTHOLE_COMMIT: main
    GIT_DEPTH: "0"
    DOCKER_HOST: tcp://docker:2376
    DOCKER_TLS_CERTDIR: /certs
    DOCKER_TLS_VERIFY: "1"
    DOCKER_CERT_PATH: /certs/client
  before_script:
    # pip fetches the analysers.
    - apt-get update -qq && apt-get install -qq python3-pip
    # npm runs only outside the checkout, where no setting of the change's can reach it.
    - tool=$(mktemp -d)
    - git clone --quiet "$PORTHOLE_REPOSITORY" "$tool"
    - git -C "$tool" checkout --quiet "$PORTHOLE_COMMIT"
    - (cd "$tool" && npm ci --include=dev --ignore-scripts --no-audit && node scripts/build.mjs)
  script:
    # Artifacts must lie in the checkout, so remove whatever the change has put in their place.
    - rm -rf porthole-reports
    - git cat-file blob "$CI_MERGE_REQUEST_DIFF_BASE_SHA:.gitlab/porthole-accepted.txt" >"$tool/accepted" || true
    - >-
      node "$tool/dist/cli.js" review --diff "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
      --model-findings off
      --suppress "$tool/accepted" --runs-dir "$tool/runs"
      --html porthole-reports/review.html --markdown porthole-reports/review.md --sarif porthole-reports/review.sarif
  artifacts:
    when: always
    expose_as: porthole review
    paths: [porthole-reports/]
