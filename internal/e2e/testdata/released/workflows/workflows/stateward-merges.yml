# Records in the state that a theme's branch was merged. It runs no code of any pull request.
name: stateward merges

on:
  pull_request:
    types: [closed]
    branches: ["main"]

permissions: {}

jobs:
  stateward-merges:
    if: github.event.pull_request.merged
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write # commit the state and its view
      issues: write # the dashboard
      pull-requests: write # open the decision pull request, if the branch is protected
      checks: write # publish the check there
    steps:
      - uses: acme/stateward@v1
