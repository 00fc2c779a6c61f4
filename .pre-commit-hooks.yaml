- id: stateward
  name: stateward check
  description: Checks the state files of coding agents, and their history since the integration branch.
  entry: stateward check
  language: golang
  pass_filenames: false
  always_run: true
