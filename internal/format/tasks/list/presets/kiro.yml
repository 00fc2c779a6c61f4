files: [".kiro/specs/**/tasks.md"]
archive: [".kiro/specs/{archive,archived,_archive}/**/tasks.md"]
reader: markdown
statuses:
  open: [" ", "-", "~"] # not started, in progress and queued
  done: [x, X]
  optional: ["*"]
skip:
  by: optional
  note: Kiro has no way to say this, so the task is marked as optional. Running all tasks passes over it.
