files: ["openspec/changes/*/tasks.md"]
archive: ["openspec/changes/archive/*/tasks.md"]
reader: markdown
fenced: true
statuses:
  open: [" ", "-", "~"]
  done: [x, X]
skip:
  by: unbox
