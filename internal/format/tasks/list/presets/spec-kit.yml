files: ["specs/*/tasks.md", ".specify/specs/*/tasks.md"]
archive: ["specs/{archive,archived,_archive,completed,done}/*/tasks.md"]
reader: markdown
require-id: true
statuses:
  open: [" ", "~", "/"]
  done: [x, X]
  skipped: ["-", s, S]
  deferred: [">"]
skip:
  by: strike
  note: spec-kit has no way to say this, so the task is struck out and its box stays open. The agent needs a line in AGENTS.md that tells it to leave such tasks alone.
