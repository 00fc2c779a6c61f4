files: [prd.json, "{ralph,.ralph,scripts/ralph,tasks}/prd.json"]
archive: ["archive/*/prd.json", "{ralph,.ralph,scripts/ralph,tasks}/archive/*/prd.json"]
reader: json
items: [userStories, stories, ".", "**.userStories", "**.user_stories", "**.stories", "**.completedStories", "**.tasks", "**.features", "**.items"]
id: id
title: [title, name, description]
criteria: [description, acceptanceCriteria, acceptance_criteria, acceptance, steps]
notes: [notes, completionNotes]
status: [passes, complete, status, completed, done, state]
skip:
  by: move
  at: skippedStories
