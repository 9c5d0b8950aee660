# The pipeline. docs/pipeline.md describes each stage.
stages:
  # Installed code and the market folder lie outside the workspace, so stages depend on hashes.
  fingerprint:
    cmd: ipocast stage fingerprint
    always_changed: true
    outs: [data/fingerprints]

  ingest:
    cmd: ipocast stage ingest
    deps: [data/fingerprints/market]
    outs: [data/raw]

  prepare:
    foreach: ${tasks}
    do:
      cmd: ipocast stage prepare ${item}
      deps:
        - data/fingerprints/${item}
        - data/raw/inputs/${item}
      params:
        - ${item}
      outs:
        - data/processed/${item}

  # Tuning is given the development rows alone, so no choice can depend on the holdout.
  tune:
    foreach: ${tasks}
    do:
      cmd: ipocast stage tune ${item}
      deps:
        - data/fingerprints/${item}
        - data/processed/${item}/development.parquet
      params:
        - ${item}
      outs:
        - models/${item}/tuning

  evaluate:
    foreach: ${tasks}
    do:
      cmd: ipocast stage evaluate ${item}
      deps:
        - data/fingerprints/${item}
        - data/processed/${item}
        - models/${item}/tuning
      params:
        - ${item}
      outs:
        - models/${item}/final
        - reports/${item}/holdout.csv
        - reports/${item}/out_of_fold.csv
        - reports/${item}/scores.json
        - reports/${item}/findings.json
      metrics:
        - reports/${item}/metrics.json
      plots:
        - reports/${item}/figures

  explain:
    foreach: ${tasks}
    do:
      cmd: ipocast stage explain ${item}
      deps:
        - data/fingerprints/${item}
        - models/${item}/final
        - reports/${item}/scores.json
        - reports/${item}/findings.json
      outs:
        - models/${item}/card.md
        - reports/${item}/shap

  # The same question at other moments, each prepared, tuned and evaluated as above.
  moments:
    foreach: ${tasks}
    do:
      cmd: ipocast stage moments ${item}
      deps:
        - data/fingerprints/${item}
        - data/raw/inputs/${item}
        - data/processed/${item}/about.json
      params:
        - ${item}
      outs:
        - data/processed/moments/${item}
        - models/moments/${item}
        - reports/moments/${item}

  # Off unless params.yaml asks for it. With `persist`, DVC never restores a run that failed.
  llm:
    cmd: ipocast stage llm
    deps: [data/fingerprints/llm, models]
    params: [tasks, llm]
    outs:
      - reports/llm: {persist: true}

  report:
    cmd: ipocast stage report
    deps: [data/fingerprints/report, models, reports/llm]
    params: [tasks]
    outs: [reports/index.html]

  publish:
    cmd: ipocast stage publish
    always_changed: true
    deps: [reports/index.html]
