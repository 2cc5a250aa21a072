name: arena
description: Checks a project's calls or a schema, or runs an arena, and fails on a regression from a baseline.

inputs:
  check:
    description: The arguments of `arena check`, such as "--fail-on error" for the project's own calls.
  python:
    description: For `check`, the interpreter that has the project's packages, if arena does not find it.
  run:
    description: The arguments of `arena run`, in place of `check`.
  baseline:
    description: A file from --write-baseline or `arena baseline`. With it, only what is new fails the step.

outputs:
  folder:
    description: The run folder.
    value: ${{ steps.arena.outputs.folder }}

runs:
  using: composite
  steps:
    - id: arena
      shell: bash
      env:
        COMMAND: ${{ inputs.check && 'check' || 'run' }}
        ARGUMENTS: ${{ inputs.check || inputs.run }}
        PYTHON: ${{ inputs.check && inputs.python }}
        BASELINE: ${{ inputs.baseline }}
      run: |
        start="$GITHUB_ACTION_PATH/../../../start.py"
        folder=$(mktemp -d "$RUNNER_TEMP/arena-XXXXXX")
        echo "folder=$folder" >> "$GITHUB_OUTPUT"
        # xargs only splits the words: as the parent, it would turn each exit status into 123.
        xargs -r printf '%s\0' <<< "$ARGUMENTS" > "$folder.words"
        words=()
        # Ours go first, since the arguments may end in `-- COMMAND`.
        [ -z "${PYTHON:-}" ] || words+=(--python "$(command -v "$PYTHON" || echo "$PYTHON")")
        # A baseline of findings is the check's own gate. One of cells is compared afterwards.
        if [ "$COMMAND" = check ] && [ -n "$BASELINE" ] && ! grep -qs '"cells": {' "$BASELINE"; then
          words+=(--baseline "$BASELINE")
          BASELINE=
        fi
        while IFS= read -r -d '' word; do words+=("$word"); done < "$folder.words"
        status=0
        python3 "$start" "$COMMAND" --out "$folder" ${words[@]+"${words[@]}"} || status=$?
        [ -f "$folder/run.json" ] || exit "$status"
        [ "$COMMAND" != check ] || python3 "$start" report "$folder" --format github
        if [ -n "$BASELINE" ]; then
          python3 "$start" diff "$BASELINE" "$folder" --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
        else
          python3 "$start" report "$folder" --brief --format markdown >> "$GITHUB_STEP_SUMMARY"
        fi
        exit "$status"
