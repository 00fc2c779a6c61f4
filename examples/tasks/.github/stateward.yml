tasks:
  - preset: spec-kit
  - preset: ralph
