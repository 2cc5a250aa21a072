name: Newest releases

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # New releases of other people's code run here, so this job cannot write to the repository.
  measure:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: python start.py matrix --out runs/old
      - run: python start.py adapter pin
      - run: python start.py matrix --out runs/new
      - run: python start.py matrix --engines
      # What was measured before a failure is saved, and must not hold the pins back.
      - run: python start.py history --measure > runs/history.txt
        continue-on-error: true
        timeout-minutes: 60
      - run: python .github/scripts/report_structured_output.py
      # A regression exits with 1. It is what the pull request is there to show.
      - run: python start.py diff runs/old runs/new --format markdown --output runs/diff.md || [ $? = 1 ]
      - run: cat runs/diff.md >> "$GITHUB_STEP_SUMMARY"
      - run: git add --intent-to-add history
      - run: git diff -- adapters arena/runtimes engines gateways history docs README.md > runs/changes.patch
      - uses: actions/upload-artifact@v7
        with:
          name: proposal
          path: |
            runs/diff.md
            runs/history.txt
            runs/changes.patch

  slow-tests:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: python start.py test -m slow

  # Each job gets one provider's key, and only after arena is installed. No framework runs here.
  verify-rules:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - { provider: anthropic, key: ANTHROPIC_API_KEY }
          - { provider: azure, key: AZURE_OPENAI_API_KEY }
          - { provider: bedrock, key: AWS_BEARER_TOKEN_BEDROCK }
          - { provider: cerebras, key: CEREBRAS_API_KEY }
          - { provider: cohere, key: CO_API_KEY }
          - { provider: deepseek, key: DEEPSEEK_API_KEY }
          - { provider: fireworks, key: FIREWORKS_API_KEY }
          - { provider: gemini, key: GEMINI_API_KEY }
          - { provider: groq, key: GROQ_API_KEY }
          - { provider: mistral, key: MISTRAL_API_KEY }
          - { provider: moonshot, key: MOONSHOT_API_KEY }
          - { provider: openai, key: OPENAI_API_KEY }
          - { provider: openrouter, key: OPENROUTER_API_KEY }
          - { provider: together, key: TOGETHER_API_KEY }
          - { provider: vertex, key: GOOGLE_API_KEY }
          - { provider: xai, key: XAI_API_KEY }
    env:
      HAS_KEY: ${{ secrets[matrix.key] != '' }}
      AZURE_OPENAI_ENDPOINT: ${{ vars.AZURE_OPENAI_ENDPOINT }}
      AWS_REGION: ${{ vars.AWS_REGION }}
    steps:
      - if: env.HAS_KEY == 'true'
        uses: actions/checkout@v5
        with:
          persist-credentials: false
      - if: env.HAS_KEY == 'true'
        uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - if: env.HAS_KEY == 'true'
        run: python start.py rules ${{ matrix.provider }}
      - if: env.HAS_KEY == 'true'
        env:
          KEY: ${{ secrets[matrix.key] }}
        run: ${{ matrix.key }}="$KEY" python start.py rules ${{ matrix.provider }} --verify

  propose:
    needs: measure
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v8
        with:
          name: proposal
          path: runs
      - env:
          GH_TOKEN: ${{ github.token }}
          TITLE: Pin every framework to its newest release
        run: |
          [ -s runs/changes.patch ] || exit 0
          git switch -c "newest-releases-$GITHUB_RUN_ID"
          git apply --index --include README.md --include 'docs/*' --include 'history/*' \
            --include 'adapters/*' --include 'engines/*' --include 'gateways/*' runs/changes.patch
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' commit -m "$TITLE"
          git push origin HEAD
          head -c 60000 runs/diff.md | gh pr create --title "$TITLE" --body-file -
