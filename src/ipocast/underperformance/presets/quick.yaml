underperformance:
  seed: 0
  label: last_close  # or any_close
  folds: {scheme: forward, count: 5}
  search: {sampler: tpe, batch: 2, prune: true}
  refit_weeks: 26
  explain: {models: all, rows: 40, permutations: 8}
  blend: true
  models:
    base_rate: {}
    flag_all: {}
    size: {}
    logistic: {trials: 2}
    random_forest: {trials: 2}
    xgboost: {trials: 4}
    return_pair: {trials: 2}
  moments:
    at_hand:
      base_rate: {}
      size: {}
      return_pair: {n_estimators: 8, landmarks: 60}
