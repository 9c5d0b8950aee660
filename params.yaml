# The quick preset. docs/pipeline.md explains every key.
format: 1
market: demo  # simulated; or the path of a market folder
tasks: [issuance, peak, underperformance]
workers: null  # one for each core
scheduler: null  # or a Dask scheduler's address, in place of local workers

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

peak:
  seed: 0
  folds: {scheme: forward, count: 5}
  search: {sampler: tpe, batch: 2, prune: true}
  refit_weeks: 26
  blend: true
  models:
    median: {}
    week_one: {}
    ridge: {trials: 4}
    forest: {trials: 2, trees: 100}
    moe: {trials: 1}
  moments:
    any_day:
      so_far: {}
      ridge: {trials: 1}
  regimes:
    - {name: steady growth, start: "2001-01-01", end: "2019-12-31"}
    - {name: rapid growth, start: "2020-01-01", end: "2022-02-28"}
    - {name: contraction, start: "2022-03-01", end: "2023-09-30", contraction: true}
    - {name: renewed growth, start: "2023-10-01", end: "2025-06-30"}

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

# The LLM benchmark for peak forecasts. docs/llm.md explains every key.
llm:
  run: []  # the models to ask, such as [local]; none by default
  budget: 0  # US dollars that this workspace may spend, over all its runs
  attempts: 3  # replies asked for until one is valid
  models:
    local:
      url: http://127.0.0.1:9931/v1
      model: SmolLM2-135M-Instruct
      temperatures: [0.2, 0.5, 0.8]
      price: {input: 0, output: 0}
      context: 1536
      max_tokens: 80
      concurrency: 1
      seed: 0
      extra: {top_k: 0, top_p: 1, min_p: 0}  # llama.cpp's own cut-offs would damp the sweep
    # The paper's three. Prices are dollars for a million tokens: check them before you run.
    gemini:
      url: https://generativelanguage.googleapis.com/v1beta/openai/
      model: gemini-3.1-pro-preview
      key_env: GEMINI_API_KEY
      temperatures: [0.2, 0.5, 0.8]
      price: {input: 2, output: 12}
    gpt:
      url: https://api.openai.com/v1
      model: gpt-5.4
      key_env: OPENAI_API_KEY
      temperatures: [0.2, 0.5, 0.8]
      fixed_temperature: 1  # while it reasons, it takes no other
      price: {input: 2.5, output: 15}
      limit_name: max_completion_tokens
      extra: {reasoning_effort: high}
    grok:
      url: https://api.x.ai/v1
      model: grok-4.20-0309-reasoning
      key_env: XAI_API_KEY
      temperatures: [0.4, 1.0, 1.6]
      price: {input: 1.25, output: 2.5}
