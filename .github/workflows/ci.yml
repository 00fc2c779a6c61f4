name: ci

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - run: .ci/run

  rehearse:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - run: .ci/rehearse

  # Builds the Action's image and runs it on the example. The Action looks for
  # states at the root, so the example goes there and no token is given.
  example:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: cp -r examples/tidepool/. .
      - name: The example passes
        uses: ./
        with:
          token: ""
          fail-on: warning
      - run: sed -i 's/"owner"/"agent"/' docs/agentic-readiness/*-state.json
      - name: A broken example fails
        id: broken
        continue-on-error: true
        uses: ./
        with:
          token: ""
      - run: test "$OK" = false
        env:
          OK: ${{ steps.broken.outputs.ok }}
