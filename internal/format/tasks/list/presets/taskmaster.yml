files: [".taskmaster/tasks/tasks.json", "tasks/tasks.json"]
reader: json
items: ["*.tasks", tasks]
id: id
title: [title]
criteria: [description, details, testStrategy]
status: [status]
children: subtasks
strict: true
statuses:
  open: [pending, in-progress, review, blocked]
  done: [done, completed]
  skipped: [cancelled]
  deferred: [deferred]
skip:
  by: status
  at: metadata
