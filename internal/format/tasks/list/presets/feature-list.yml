files: [feature_list.json]
reader: json
frozen: true
items: [".", features, "**.features", "**.tasks"]
id: id
title: [title, description, name]
criteria: [description, steps, acceptance, acceptance_criteria, acceptanceCriteria]
notes: [notes]
status: [passes, status, completed, done, state]
skip:
  by: key
  note: The harness has no way to say this, and still counts the feature as failing. Its prompt must tell the agent to leave such entries alone.
