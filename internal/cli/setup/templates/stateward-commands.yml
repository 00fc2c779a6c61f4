# Carries out commands such as "/skip F12 reason". It runs no code of any pull request.
#
# Give it no concurrency group: a group drops waiting runs, and the Action
# keeps comments in order by itself.
name: stateward commands

on:
  issue_comment:
    types: [created]

permissions: {}

jobs:
  stateward-commands:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write # commit the state and its view
      issues: write # reply on an issue
      pull-requests: write # reply on a pull request
      checks: write # publish the check on a commit of its own
      actions: write # run the check again after /confirm or a decision
    steps:
      - uses: {{.Action}}

    # The job starts only if a person's comment may hold a command: if a word in it starts with a slash,
    # which a link does not. The list has each kind of space, quotation mark and invisible mark before one.
    # A comment that starts with "confirm" or "reject" may only lack its slash.
    if: >-
      github.event.comment.user.type != 'Bot' && (
{{- range commandTests}}
      {{.}}
{{- end}}
      )
