name: porthole review
description: Review a change for security flaws with analysers and local models in sealed containers.
branding:
  icon: eye
  color: blue

inputs:
  path:
    description: The checkout to review, with its history (fetch-depth 0).
    default: .
  base:
    description: The commit or ref that the change is compared with.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  analysers:
    description: The analysers to run, with commas, or none. The default is auto, for all that fit. The runner needs pip.
  model-findings:
    description: What the model's findings do. One of hint (the default), block, or off. With no model, hint gives the analysers' verdict.
  ollama:
    description: An Ollama server that has the models. The default is OLLAMA_HOST, or this machine.
  openai:
    description: The base of an OpenAI-style server, in place of Ollama. Its key, if it needs one, is OPENAI_API_KEY, with its address in OPENAI_BASE_URL.
  lead-model:
    description: The model that gives second opinions.
  worker-model:
    description: The model that reads the slices.
  fail-on:
    description: Fail on a finding this severe or worse. One of low, medium, high (the default), critical or none.
  second-opinion:
    description: Have the lead's model check findings this severe or worse. The default is high; none turns it off.
  max-slices:
    description: Fail as incomplete if the change needs more slices than this.
  suppress:
    description: A file of accepted fingerprints. It is read from the base commit, so the change cannot add to it.
  run:
    description: With true, both sides are also installed and tested in watched containers, and what only the change does is reported.
    default: "false"
  rules:
    description: A folder or a file of your own Semgrep rules. It is read from the base commit, so the change cannot edit it.
  exclude:
    description: Files that are not reviewed, as .gitignore patterns, one a line.
  exclude-rules:
    description: Rules whose findings are dropped, one a line.
  comment:
    description: With true, the report is kept up to date in one comment on the pull request. It needs pull-requests write.
    default: "false"
  token:
    description: The token that writes the comment. The review itself never gets it.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 passed, 1 a finding, 2 an error, 3 incomplete.
    value: ${{ steps.review.outputs.exit-code }}
  sarif:
    description: The path of the SARIF report. Empty after an error.
    value: ${{ steps.review.outputs.sarif }}
  html:
    description: The path of the HTML report. Empty after an error.
    value: ${{ steps.review.outputs.html }}
  markdown:
    description: The path of the Markdown report. Empty after an error.
    value: ${{ steps.review.outputs.markdown }}
  runs-dir:
    description: The folder that holds the run's record.
    value: ${{ steps.review.outputs.runs-dir }}

runs:
  using: composite
  steps:
    # Node is found and npm is run in the action's own folder, where no setting of the change's can reach them.
    - id: build
      name: Build porthole
      shell: bash
      env:
        CHECKOUT: ${{ inputs.path }}
      run: |
        checkout=$(cd -- "$CHECKOUT" && pwd -P)
        cd "$GITHUB_ACTION_PATH"
        if [[ $(pwd -P)/ == "$checkout"/* ]]; then
          echo "::error::The action lies in the checkout under review. Use it as OWNER/porthole@COMMIT."
          exit 2
        fi
        npm ci --include=dev --ignore-scripts --no-audit
        node scripts/build.mjs
        echo "node=$(node --print process.execPath)" >>"$GITHUB_OUTPUT"

    - id: review
      name: Review the change
      shell: bash
      env:
        NODE: ${{ steps.build.outputs.node }}
        CHECKOUT: ${{ inputs.path }}
        BASE: ${{ inputs.base }}
        ANALYSERS: ${{ inputs.analysers }}
        MODEL_FINDINGS: ${{ inputs.model-findings }}
        OLLAMA: ${{ inputs.ollama }}
        OPENAI: ${{ inputs.openai }}
        LEAD_MODEL: ${{ inputs.lead-model }}
        WORKER_MODEL: ${{ inputs.worker-model }}
        FAIL_ON: ${{ inputs.fail-on }}
        SECOND_OPINION: ${{ inputs.second-opinion }}
        MAX_SLICES: ${{ inputs.max-slices }}
        SUPPRESS: ${{ inputs.suppress }}
        RUN: ${{ inputs.run }}
        RULES: ${{ inputs.rules }}
        EXCLUDE: ${{ inputs.exclude }}
        EXCLUDE_RULES: ${{ inputs.exclude-rules }}
      run: |
        if [[ -z $BASE ]]; then
          echo "::error::This event has no base commit. Give one with the input 'base'."
          exit 2
        fi
        out=$(mktemp -d "$RUNNER_TEMP/porthole.XXXXXX")
        cd -- "$CHECKOUT"

        flags=("--diff=$BASE" "--runs-dir=$out/runs")
        flags+=("--sarif=$out/review.sarif" "--html=$out/review.html" "--markdown=$out/review.md")
        [[ -z $ANALYSERS ]] || flags+=("--analysers=$ANALYSERS")
        [[ -z $MODEL_FINDINGS ]] || flags+=("--model-findings=$MODEL_FINDINGS")
        [[ -z $OLLAMA ]] || flags+=("--ollama=$OLLAMA")
        [[ -z $OPENAI ]] || flags+=("--openai=$OPENAI")
        [[ -z $LEAD_MODEL ]] || flags+=("--lead-model=$LEAD_MODEL")
        [[ -z $WORKER_MODEL ]] || flags+=("--worker-model=$WORKER_MODEL")
        [[ -z $FAIL_ON ]] || flags+=("--fail-on=$FAIL_ON")
        [[ -z $SECOND_OPINION ]] || flags+=("--second-opinion=$SECOND_OPINION")
        [[ -z $MAX_SLICES ]] || flags+=("--max-slices=$MAX_SLICES")
        case $RUN in
          true) flags+=(--run) ;;
          false | "") ;;
          *)
            echo "::error::The input 'run' is true or false."
            exit 2
            ;;
        esac
        if [[ -n $SUPPRESS ]]; then
          git cat-file blob --end-of-options "$BASE:$SUPPRESS" >"$out/suppress" ||
            echo "::warning::The base commit lacks the file that 'suppress' names, so nothing is suppressed."
          flags+=("--suppress=$out/suppress")
        fi
        while read -r pattern; do [[ -z $pattern ]] || flags+=("--exclude=$pattern"); done <<<"$EXCLUDE"
        while read -r rule; do [[ -z $rule ]] || flags+=("--exclude-rule=$rule"); done <<<"$EXCLUDE_RULES"
        if [[ -n $RULES ]]; then
          while IFS= read -r -d '' file; do
            mkdir -p -- "$out/base/$(dirname -- "$file")"
            git cat-file blob --end-of-options "$BASE:$file" >"$out/base/$file"
          done < <(git --literal-pathspecs ls-tree -r -z --name-only --full-tree --end-of-options "$BASE" "$RULES")
          if [[ -e $out/base/$RULES ]]; then
            flags+=("--rules=$out/base/$RULES")
          elif [[ -e $RULES ]]; then
            echo "::warning::The base commit lacks what 'rules' names, so those rules apply once this change is merged."
          else
            echo "::error::Neither the base commit nor the change has what 'rules' names. Give its path from the repository's root."
            exit 2
          fi
        fi

        code=0
        "$NODE" "$GITHUB_ACTION_PATH/dist/cli.js" review "${flags[@]}" || code=$?

        printf '%s\n' "exit-code=$code" "runs-dir=$out/runs" >>"$GITHUB_OUTPUT"
        if [[ -s $out/review.md ]]; then
          cat "$out/review.md" >>"$GITHUB_STEP_SUMMARY"
          printf '%s\n' "sarif=$out/review.sarif" "html=$out/review.html" "markdown=$out/review.md" >>"$GITHUB_OUTPUT"
        fi
        exit "$code"

    - id: comment
      name: Comment on the pull request
      if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request && steps.build.outputs.node }}
      shell: bash
      env:
        NODE: ${{ steps.build.outputs.node }}
        TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        CHECKOUT: ${{ inputs.path }}
        REPORT: ${{ steps.review.outputs.markdown }}
      run: '"$NODE" "$GITHUB_ACTION_PATH/scripts/comment.mjs"'
