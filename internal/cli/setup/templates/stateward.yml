# Checks the state files of coding agents. Require the job "stateward" in the branch's rules.
#
# GitHub counts a skipped job as passed, so this one has no condition and no
# path filter, and commands have a workflow of their own.
name: stateward

on:
  pull_request:
    types: [opened, synchronize, reopened, edited] # edited: the base may have changed
  merge_group:
  push:
    branches: [{{quote .Branch}}]

permissions: {}

jobs:
  stateward:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read # the state, through the API
      issues: read # the comments that decisions cite
      pull-requests: write # read its confirmations, and keep the status comment
    steps:
      - uses: {{.Action}}
