files: [prd.json, "{ralph,.ralph,scripts/ralph,tasks}/prd.json"]
archive: ["archive/*/prd.json", "{ralph,.ralph,scripts/ralph,tasks}/archive/*/prd.json"]
reader: json
items: [userStories, stories, "."]
id: id
title: [title, name, description]
criteria: [description, acceptanceCriteria, steps]
notes: [notes, completionNotes]
status: [passes, complete, status]
skip:
  by: move
  at: skippedStories
