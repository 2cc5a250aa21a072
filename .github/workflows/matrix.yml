name: Feature matrix

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: matrix-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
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
      - run: python start.py matrix --shard "$SHARD/$SHARDS" --out "runs/shard-$SHARD"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: runs/shard-${{ matrix.shard }}

  check:
    needs: shard
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: runs
      - run: python start.py merge runs/shard-* --out runs/matrix
      - run: python start.py report runs/matrix --brief --format markdown >> "$GITHUB_STEP_SUMMARY"
      - run: python start.py site runs/matrix --out runs/site --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - run: python start.py report runs/matrix --format html --output runs/site/report.html
      - uses: actions/upload-pages-artifact@v5
        with:
          path: runs/site
      - run: python start.py matrix --check --from runs/matrix

  publish:
    if: github.event_name == 'push'
    needs: check
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
