name: stateward
description: Checks the state files of coding agents, proves the owner's decisions in them, and carries out the owner's commands.
branding:
  icon: shield
  color: blue

inputs:
  token:
    description: >-
      The token for GitHub's API. Checking needs only read access. If it is empty,
      the Action checks the workspace instead, and proves no decision.
    default: ${{ github.token }}
  fail-on:
    description: What fails the check; one of error, warning, drift, decision and never.
    default: error
  force:
    description: >-
      Whether the watch runs although its last run was within the window; true or false.
      By default it does on workflow_dispatch, and not on schedule.

outputs:
  ok:
    description: Whether the check passed; true or false.
  errors:
    description: The number of errors.
  warnings:
    description: The number of warnings.
  drift:
    description: The drift status; one of current, drifted, sha_missing and no_sha, or empty if none was measured.
  route:
    description: Whether this run of the watch told of news; true or false. It is true once for each piece of news.

runs:
  using: docker
  image: Dockerfile
