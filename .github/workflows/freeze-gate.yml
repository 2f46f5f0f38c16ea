# Tests a backend in shards at freeze grade, merges the evidence and gates on it.
# Here it tests the reference. For your own backend, change the two marked places.
# The actions run on Node 24, so a runner of your own must be version 2.327.1 or later.
name: freeze gate

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  FREEZEPROOF_SOURCE: "." # Change: where pip finds Freezeproof, such as a git URL with a commit.
  BACKEND_FILE: "" # Change: your backend file. Install what its `build` needs before the step that runs the shard.

jobs:
  shard:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11.9" # Shards merge only if their versions are the same.
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - name: Install Freezeproof, PostgreSQL and Toxiproxy
        run: |
          pip install "$FREEZEPROOF_SOURCE"
          sudo apt-get update -qq
          sudo apt-get install -qq -y postgresql
          GOBIN="$RUNNER_TEMP" go install github.com/Shopify/toxiproxy/v2/cmd/server@v2.11.0
          echo "FREEZEPROOF_TOXIPROXY=$RUNNER_TEMP/server" >> "$GITHUB_ENV"
      - name: Run the shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        # A failed or blocked requirement is for the gate to judge. Any other status is an error.
        run: |
          freezeproof run --grade freeze --shard "$SHARD" ${BACKEND_FILE:+--backend "$BACKEND_FILE"} || [[ $? == [13] ]]
      - uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.shard }}
          path: evidence
          if-no-files-found: error

  gate:
    needs: shard
    if: ${{ !cancelled() }} # A required check that is skipped counts as passed.
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11.9"
      - run: pip install "$FREEZEPROOF_SOURCE"
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
      - name: Merge
        run: |
          freezeproof merge shards/* --out evidence || [[ $? == [13] ]]
          cat evidence/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        with:
          name: evidence
          path: evidence
      - name: Gate
        # Add --require MODULE for each module that must stay frozen.
        run: freezeproof gate evidence ${BACKEND_FILE:+--backend "$BACKEND_FILE"}
