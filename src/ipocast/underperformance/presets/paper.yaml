underperformance:
  seed: 0
  label: any_close  # where there are bars
  folds: {scheme: forward, count: 10}
  search: {sampler: random, batch: 4, prune: false}
  refit_weeks: 26
  explain: {models: all, rows: 60, permutations: 10}
  blend: false
  models:
    base_rate: {}
    flag_all: {}
    size: {}
    logistic: {inputs_from: paper, scaling: standard}
    decision_tree: {trials: 10, smote: true, context: false, inputs_from: paper, scaling: standard}
    random_forest: {trials: 10, smote: true, context: false, inputs_from: paper, scaling: standard}
    bagging: {trials: 10, smote: true, context: false, inputs_from: paper, scaling: standard}
    adaboost: {trials: 10, smote: true, context: false, inputs_from: paper, scaling: standard}
    gradient_boosting: {trials: 10, smote: true, context: false, inputs_from: paper, scaling: standard}
    xgboost: {trials: 10, smote: true, context: false, inputs_from: paper, scaling: standard}
    extra_trees: {trials: 10, smote: true, context: false, inputs_from: paper, scaling: standard}
    stacking: {trials: 10, smote: true, context: false, inputs_from: paper, scaling: standard}
    mlp: {trials: 3, smote: true, context: false, inputs_from: paper, scaling: standard}
    tabnet: {trials: 3, smote: true, context: false, inputs_from: paper, scaling: standard}
    ann: {trials: 3, smote: true, context: false, inputs_from: paper, scaling: standard}
