# The protocol of "Patent License Prediction Using Deep Survival Analysis: A Comparative Study"
# (PLOS ONE, doi:10.1371/journal.pone.0355826). docs/methods.md explains each line.
label:
  event: paper_license
  origin: filing
  granted_from: 2000-01-01
  data_end: 2017-12-31
  censor_on: 2021-09-28
  match_applications: false
  while_in_force: false
split:
  validation_from: 2015-01-01
  test_from: 2016-01-01
  test_until: 2017-12-31
  point_in_time: false
  min_train_events: 1
text:
  encoder: anferico/bert-for-patents
  pooling: cls
  dimensions: 768
  max_tokens: 512
  precision: float32
features:
  scaling: min_max
  min_assignee_patents: 1
network:
  encoder: [1024, 512]
  head: [256, 128]
  cpc_width: 16
  assignee_width: 256
  dropout: 0.3
cox:
  penalty: 0.1
  ties: efron
  top_assignees: 100
  tolerance: 1.0e-9
  max_iterations: 100
dnn:
  account_for_censoring: false
  calibrate: false
cure:
  warmup_epochs: 3
  plateau_factor: 0.5
  plateau_patience: 3
  clip_norm: 5
  trapezoid_points: [20, 50]
  calibrate: false
train:
  models: [cox, dnn, deepsurv, cure]
  learning_rate: 1.0e-4
  weight_decay: 1.0e-4
  batch_size: 256
  max_epochs: 50
  patience: 10
  censored_per_event: null
  sparse_updates: false
  precision: float32
evaluate:
  resamples: 1000
  seed: 42
