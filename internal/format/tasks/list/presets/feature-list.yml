files: [feature_list.json]
reader: json
frozen: true
items: [".", features]
id: id
title: [title, description, name]
criteria: [description, steps, acceptance]
notes: [notes]
status: [passes, status]
skip:
  by: key
  note: The harness has no way to say this, and still counts the feature as failing. Its prompt must tell the agent to leave such entries alone.
