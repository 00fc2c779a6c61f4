# Checks for drift every day, and keeps the dashboard issue up to date.
# After a push that brings a decision, it has the open pull requests checked again.
name: stateward watch

on:
  schedule:
    - cron: "23 5 * * *"
  workflow_dispatch:
  push:
    branches: [{{quote .Branch}}{{if ne .Branch .DefaultBranch}}, {{quote .DefaultBranch}}{{end}}]

permissions: {}

jobs:
  stateward-watch:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read # the state, through the API
      issues: write # the dashboard
      pull-requests: read # the pull request in which decisions wait
      actions: write # run the checks of open pull requests again
      checks: write # do the same where stateward made the last commit, which has no run
    steps:
      # A later step with `if: steps.watch.outputs.route == 'true'` runs once for each piece of news.
      - id: watch
        uses: {{.Action}}
        with:
          fail-on: never # the dashboard tells of a fault once, where a failed run would every day
