# Tries a check, a /confirm and a /skip in a scratch repository. docs/action.md says what to prepare.
name: trial

on:
  workflow_dispatch:
    inputs:
      repository:
        description: The scratch repository, as OWNER/NAME. Its files are overwritten.
        required: true
      action:
        description: The Action to try, as OWNER/REPO@REF. By default it is this commit.

permissions: {}

concurrency: trial

jobs:
  trial:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - run: go install ./cmd/stateward ./cmd/trial
      - shell: bash # which makes a pipe fail if its first command does
        run: trial -repo "$REPOSITORY" -action "$ACTION" | tee "$GITHUB_STEP_SUMMARY"
        env:
          REPOSITORY: ${{ inputs.repository }}
          ACTION: ${{ inputs.action || format('{0}@{1}', github.repository, github.sha) }}
          # It must be a person's: GITHUB_TOKEN starts no workflow, and a bot's comment is no command.
          TRIAL_TOKEN: ${{ secrets.TRIAL_TOKEN }}
