peak:
  seed: 0
  folds: {scheme: blocked, count: 5}
  refit_weeks: 26
  blend: false
  models:
    median: {}
    week_one: {}
    moe:
      inputs_from: paper
      context: false
      hidden: 128
      dropout: 0.15
      learning_rate: 0.001
      weight_decay: 0.0001
      batch_size: 16
      epochs: 120
      patience: null
      averaging: 0
      checkpoint_by: composite
    lstm:
      inputs_from: paper
      context: false
      hidden: 128
      dropout: 0.15
      learning_rate: 0.001
      weight_decay: 0.0001
      batch_size: 16
      epochs: 120
      patience: null
      averaging: 0
      checkpoint_by: composite
    transformer:
      inputs_from: paper
      context: false
      hidden: 128
      dropout: 0.15
      learning_rate: 0.001
      weight_decay: 0.0001
      batch_size: 16
      epochs: 120
      patience: null
      averaging: 0
      checkpoint_by: composite
      layers: 2
  regimes:
    - {name: steady growth, start: "2001-01-01", end: "2019-12-31"}
    - {name: rapid growth, start: "2020-01-01", end: "2022-02-28"}
    - {name: contraction, start: "2022-03-01", end: "2023-09-30", contraction: true}
    - {name: renewed growth, start: "2023-10-01", end: "2025-06-30"}
