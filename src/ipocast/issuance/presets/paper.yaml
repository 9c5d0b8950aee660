issuance:
  seed: 0
  folds: {scheme: forward, count: 5}
  refit_weeks: 26
  blend: false
  explain: {models: all}
  ablation_seeds: 5
  models:
    last: {}
    ma4: {}
    ma13: {}
    glm: {}
    lstm:
      lookbacks: [2, 4, 6, 8, 10]
      hidden: 16
      dropout: 0.3
      learning_rate: 0.001
      batch_size: 32
      epochs: 150
      patience: 25
