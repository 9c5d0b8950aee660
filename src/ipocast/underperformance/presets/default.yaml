underperformance:
  seed: 0
  label: last_close  # or any_close
  folds: {scheme: forward, count: 5}
  search: {sampler: tpe, batch: 3, prune: true}
  refit_weeks: 26
  explain: {models: all, rows: 60, permutations: 10}
  blend: true
  models:
    base_rate: {}
    flag_all: {}
    size: {}
    logistic: {trials: 6}
    decision_tree: {trials: 9}
    random_forest: {trials: 15}
    bagging: {trials: 12}
    adaboost: {trials: 3}
    gradient_boosting: {trials: 15}
    xgboost: {trials: 21}
    extra_trees: {trials: 15}
    stacking: {trials: 2}
    mlp: {trials: 6}
    tabnet: {trials: 2}
    ann: {trials: 6, seeds: 3}
    return_forest: {trials: 9}
    return_kernel: {trials: 12}
    return_pair: {trials: 9}
  moments:
    at_hand:
      base_rate: {}
      size: {}
      return_pair: {}
