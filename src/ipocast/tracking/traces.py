"""An MLflow run for each LLM and temperature, with a trace for each listing that it was asked."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import mlflow
from mlflow.tracing.constant import SpanAttributeKey, TraceMetadataKey

from ipocast.core.files import digest, read_json
from ipocast.tracking.records import final_record
from ipocast.tracking.runs import Experiment

TARGET = "target"


def log_llm_runs(
    experiment: Experiment, folder: Path, scores: Mapping[str, Any], runs: Mapping[str, Any]
) -> None:
    """Add whichever runs of the benchmark in `folder` the store lacks."""
    for name, run in runs.items():
        scored = final_record(experiment.origin, name, scores, folder, folder)
        asked = [folder / "prompt.txt"] if "temperature" in run["settings"] else []
        record = replace(
            scored,
            key=digest(experiment.origin.name, scores["data"], run["key"], scored.metrics),
            params=run["settings"],
            metrics={**scored.metrics, **run["totals"]},
            tags={**scored.tags, "kind": "llm"},
            artifacts=dict.fromkeys([*asked, folder / run["file"]]),
        )
        run_id = experiment.begin(record)
        if experiment.runs[record.key].status != "FINISHED":
            _log_traces(experiment, run_id, name, read_json(folder / run["file"]))
        experiment.log(record)


def _log_traces(experiment: Experiment, run: str, name: str, attempts: Mapping[str, Any]) -> None:
    # A run that was cut short has some of its traces already.
    found = mlflow.search_traces(
        locations=[experiment.id], run_id=run, include_spans=False, return_type="list"
    )
    done = {trace.info.tags.get(TARGET) for trace in found}
    for target, tried in attempts.items():
        if target not in done:
            _trace(experiment.id, run, name, target, tried)
            mlflow.flush_trace_async_logging()


def _trace(experiment: str, run: str, name: str, target: str, tried: list[Any]) -> None:
    """A trace ends when it is logged, and lasts as long as its calls took."""
    lengths = [round(attempt["reply"]["seconds"] * 1e9) for attempt in tried]
    clock = time.time_ns() - sum(lengths)
    root = mlflow.start_span_no_context(
        name,
        "CHAIN",
        inputs={TARGET: target},
        tags={TARGET: target},
        metadata={TraceMetadataKey.SOURCE_RUN: run},
        experiment_id=experiment,
        start_time_ns=clock,
    )
    for number, (attempt, length) in enumerate(zip(tried, lengths, strict=True), 1):
        reply, prompt = attempt["reply"], attempt["prompt"]
        usage = {part: reply[part] for part in ("input_tokens", "output_tokens")}
        span = mlflow.start_span_no_context(
            f"attempt {number}",
            "CHAT_MODEL",
            root,
            {"messages": [{"role": "user", "content": prompt}] if prompt else []},
            start_time_ns=clock,
        )
        # Given its own attribute for the model's name, MLflow would fetch a price list online.
        span.set_attributes({"served_model": reply["model"], "fault": attempt["fault"]})
        span.set_attribute(
            SpanAttributeKey.CHAT_USAGE, usage | {"total_tokens": sum(usage.values())}
        )
        clock += length
        said = {"choices": [{"message": {"role": "assistant", "content": reply["text"]}}]}
        span.end(said, status=_status(attempt), end_time_ns=clock)
    last = tried[-1]
    root.end(last["answer"] or {"failure": last["fault"]}, status=_status(last), end_time_ns=clock)


def _status(attempt: Mapping[str, Any]) -> str:
    return "OK" if attempt["answer"] else "ERROR"
