issuance:
  seed: 0
  folds: {scheme: forward, count: 5}
  search: {sampler: tpe, batch: 2, prune: false}  # the early folds say little of a boom
  refit_weeks: 26
  blend: true
  explain: {models: all, rows: 30}
  ablation_seeds: 2
  models:
    last: {}
    ma4: {}
    ma13: {}
    glm: {}
    negbin: {trials: 4}
    music: {trials: 2}
    lstm: {lookback: 4, batch_size: 128, learning_rate: 0.01, epochs: 30, patience: 10}
