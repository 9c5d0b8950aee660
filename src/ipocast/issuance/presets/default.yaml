issuance:
  seed: 0
  folds: {scheme: forward, count: 5}
  search: {sampler: tpe, batch: 4, prune: false}  # the early folds say little of a boom
  refit_weeks: 26
  blend: true
  explain: {models: all}
  ablation_seeds: 5
  models:
    last: {}
    ma4: {}
    ma13: {}
    glm: {}
    negbin: {trials: 48}
    boosted: {trials: 16}
    count_lstm: {trials: 8, seeds: 5}
    music: {trials: 4}
    lstm: {lookbacks: [2, 4, 6, 8, 10], learning_rate: 0.003, epochs: 60, patience: 15}
