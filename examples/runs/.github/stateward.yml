run:
  states: runs
  published: reviews
  id-prefix: RUN
  state-type: run-state
  result-type: result
  review-type: review
  generated-by: review-a-source
