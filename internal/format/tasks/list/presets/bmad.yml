files:
  - _bmad-output/implementation-artifacts/sprint-status.yaml
  - "docs/{sprint-artifacts,implementation-artifacts,stories}/sprint-status.yaml"
  - docs/sprint-status.yaml
reader: yaml
items: [development_status]
status: [status]
children: stories
strict: true
statuses:
  open: [backlog, ready-for-dev, in-progress, review, drafted, contexted]
  done: [done]
  optional: [optional]
skip:
  by: section
  at: skipped_stories
  note: BMAD has no way to say this, and still sees the story's old status. The decision is written under skipped_stories, which BMAD keeps but does not read.
