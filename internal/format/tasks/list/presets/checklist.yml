files: [TODO.md, TASKS.md]
reader: markdown
statuses:
  open: [" ", "~", "/"]
  done: [x, X]
  skipped: ["-"]
  deferred: [">"]
skip:
  by: strike
