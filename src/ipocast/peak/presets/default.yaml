peak:
  seed: 0
  folds: {scheme: forward, count: 5}
  search: {sampler: tpe, batch: 3, prune: true}
  refit_weeks: 26
  blend: true
  models:
    median: {}
    week_one: {}
    ridge: {trials: 12}
    forest: {trials: 15, trees: 400}
    moe: {trials: 6, seeds: 5}
    lstm: {trials: 6, seeds: 5}
    transformer: {trials: 6, seeds: 5}
  moments:
    any_day:
      so_far: {}
      ridge: {trials: 3}
  regimes:
    - {name: steady growth, start: "2001-01-01", end: "2019-12-31"}
    - {name: rapid growth, start: "2020-01-01", end: "2022-02-28"}
    - {name: contraction, start: "2022-03-01", end: "2023-09-30", contraction: true}
    - {name: renewed growth, start: "2023-10-01", end: "2025-06-30"}
