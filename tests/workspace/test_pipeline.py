import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from mlflow import MlflowClient

from ipocast.core.catalog import TASKS
from ipocast.market.reader import read_market
from ipocast.market.writer import write_market
from tests.support import SMALL_MODELS, small_market, small_params
from tests.workspace.driving import contents, repro, set_params, shell


def quantiles(name):
    return [f"{name}_q{level}" for level in (10, 25, 50, 75, 90)]


PUBLIC = {
    "peak": [
        *(
            "ticker",
            "listing_date",
            "peak_pct",
            "peak_price",
            "peak_day",
            "path_type",
            "p_new_high",
        ),
        *quantiles("upside"),
        *quantiles("drawdown"),
    ],
    "underperformance": ["ticker", "listing_date", "p_below_offer", "avoid"],
    "issuance": ["week_ending", "horizon", "expected_count", *quantiles("count")],
}


@pytest.mark.parametrize("task", TASKS)
def test_the_holdout_table_has_every_model_and_the_public_columns(trained, task):
    table = pd.read_csv(trained / "reports" / task / "holdout.csv")
    assert set(table["model"]) >= {*SMALL_MODELS[task], "blend"}
    assert table.groupby("model").size().nunique() == 1
    assert table.loc[table["selected"], "model"].nunique() == 1
    assert table[PUBLIC[task]].notna().all(axis=None)
    assert len(table.filter(like="actual_").columns)
    assert set(table["note"]) == {"simulated"}


@pytest.mark.parametrize("task", TASKS)
def test_predict_gives_the_public_columns_and_marks_what_was_trained_on(workspace, ipocast, task):
    live = ipocast("predict", task)
    assert "the challenger, as there is no champion yet" in live.err
    assert set(live.table) >= {*PUBLIC[task], "as_of", "model_version", "in_sample"}
    assert len(live.table)
    assert not live.table["in_sample"].any()
    assert live.table["note"].str.contains("simulated").all()
    assert set(ipocast("predict", task, "--since", "2024-10-01").table["in_sample"]) == {
        True,
        False,
    }


def test_mlflow_holds_every_study_trial_and_final_fit(trained):
    client = MlflowClient(f"sqlite:///{trained}/mlruns/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("demo-peak").experiment_id])
    named = {run.info.run_name.removesuffix(" (simulated)"): run for run in runs}
    assert len(named) == len(runs)
    assert all("simulated" in run.info.run_name and run.info.status == "FINISHED" for run in runs)
    trials = [run for name, run in named.items() if name.startswith("ridge trial")]
    assert [run.data.tags["mlflow.parentRunId"] for run in trials] == [
        named["ridge study"].info.run_id
    ] * 4
    first = named["ridge trial 0"]
    assert first.data.params["penalty"] == "200.0"
    assert len(client.get_metric_history(first.info.run_id, "fold_uss_peak")) == 3
    assert {"data_hash", "code_version"} <= set(first.data.tags)

    assert named["any_day: ridge (selected)"].data.metrics["uss_day_vs_so_far"] > 0
    [selected] = [run for name, run in named.items() if "(selected)" in name and ":" not in name]
    metrics = json.loads((trained / "reports/peak/metrics.json").read_text())
    assert selected.data.metrics["uss_day"] == metrics["uss_day"]
    assert selected.data.metrics["uss_day_low"] < metrics["uss_day"]
    assert len(selected.inputs.dataset_inputs) == 2
    kept = {item.path for item in client.list_artifacts(selected.info.run_id)}
    assert kept >= {"figures", "shap", "model", "index.html", "holdout.csv"}
    [version] = client.search_model_versions("name = 'demo-peak'")
    assert "simulated" in version.description
    assert "week_one" in version.description
    assert not [
        p for p in (trained / "mlruns").rglob("*") if p.suffix in (".pkl", ".pt", ".pickle")
    ]


def test_a_second_run_does_nothing_and_a_change_reruns_its_own_task_alone(workspace):
    before = contents(workspace)
    assert repro(workspace) == ["fingerprint", "publish"]
    assert contents(workspace) == before
    assert "uss_peak" in shell(workspace, "dvc metrics show").out
    assert "index.html" in shell(workspace, "dvc plots show").out

    set_params(workspace, peak=small_params("peak", refit_weeks=13))
    assert {stage.partition("@")[2] for stage in repro(workspace)} == {"", "peak"}
    after = contents(workspace)
    assert set(after["versions"]) - set(before["versions"]) == {("demo-peak", 2)}
    assert ("demo-peak", "challenger", 2) in after["aliases"]


def test_a_table_that_a_task_does_not_read_leaves_it_alone(peak_workspace, tmp_path):
    market = read_market(peak_workspace / "data" / "raw")
    market.tables["chart"] = market.tables["chart"][:-500]
    write_market(market, tmp_path / "market")
    shell(peak_workspace, ["ipocast", "init", ".", "--market", tmp_path / "market"])
    assert repro(peak_workspace) == ["fingerprint", "ingest", "publish"]


def test_an_experiment_is_logged_and_moves_no_alias(peak_workspace):
    before = contents(peak_workspace)
    shell(peak_workspace, "git config user.name test && git config user.email test@localhost")
    shell(peak_workspace, "dvc exp run --temp -S peak.models.forest.trees=9")
    after = contents(peak_workspace)
    assert ("forest study (simulated)", "FINISHED", "trees", "9") in after["params"]
    assert len(after["versions"]) == 2
    assert after["aliases"] == before["aliases"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"wokers": 2}, "params.yaml: wokers: unknown key"),
        ({"peak": small_params("peak", fold=3)}, "params.yaml: peak.fold: unknown key"),
        (
            {"peak": small_params("peak", models={"median": {}, "ridge": {"x": 1}})},
            "peak.models.ridge.x: unknown",
        ),
        (
            {"peak": small_params("peak", models={"median": {}, "oracle": {}})},
            "oracle: unknown model",
        ),
        ({"peak": small_params("peak", models={"ridge": {}})}, "needs a baseline"),
        ({"format": 2}, "params.yaml is in format 2"),
        ({"market": "nowhere"}, "nowhere: no such market folder"),
    ],
)
def test_bad_params_are_named_and_harm_nothing(peak_workspace, ipocast, change, message):
    before = contents(peak_workspace)
    set_params(peak_workspace, **change)
    outcome = ipocast("stage", "fingerprint")
    outcome = outcome if outcome.code else ipocast("stage", "prepare", "peak")
    assert (outcome.code, outcome.err.count("\n")) == (2, 1)
    assert message in outcome.err
    assert contents(peak_workspace) == before


def test_dvc_passes_the_exit_status_on(peak_workspace):
    set_params(peak_workspace, wokers=2)
    outcome = shell(peak_workspace, "dvc repro", check=False)
    assert "wokers: unknown key" in outcome.err
    assert "exited with 2" in outcome.err
    assert "Traceback" not in outcome.err


def test_too_few_listings_says_how_many_are_needed(tmp_path, ipocast, monkeypatch):
    write_market(small_market().cut("2021-03-15"), tmp_path / "market")
    assert ipocast("init", tmp_path / "new", "--market", tmp_path / "market").code == 0
    monkeypatch.chdir(tmp_path / "new")
    assert ipocast("stage", "ingest").code == 0
    outcome = ipocast("stage", "prepare", "peak")
    assert outcome.code == 2
    assert "too few examples" in outcome.err
    assert "are needed" in outcome.err


def test_a_task_without_its_inputs_is_skipped_with_one_line(tmp_path, ipocast, monkeypatch):
    market = small_market()
    write_market(type(market)(market.config, {"ipos": market.tables["ipos"]}), tmp_path / "market")
    ipocast("init", tmp_path / "new", "--market", tmp_path / "market")
    set_params(tmp_path / "new", tasks=["peak"])
    outcome = shell(tmp_path / "new", "dvc repro && dvc metrics show")
    assert outcome.err.count("peak: skipped, as it needs the ipos and bars tables\n") == 1
    assert "Peak was skipped" in (tmp_path / "new/reports/index.html").read_text()


def test_init_never_overwrites(tmp_path, ipocast):
    (tmp_path / ".gitignore").write_text("mine")
    assert "already has .gitignore" in ipocast("init", tmp_path).err
    assert ipocast("init", tmp_path / "new").code == 0
    text = (tmp_path / "new/params.yaml").read_text()
    assert ipocast("init", tmp_path / "new", "--preset", "quick").code == 2
    assert (tmp_path / "new/params.yaml").read_text() == text


def test_a_built_wheel_makes_the_same_workspace(tmp_path, request):
    from hatchling.builders.wheel import WheelBuilder

    root = request.config.rootpath
    [wheel] = WheelBuilder(str(root)).build(directory=str(tmp_path), versions=["standard"])
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    script = "import ipocast.cli.main as cli; print(cli.__file__); cli.main()"
    outcome = shell(tmp_path, f"PYTHONPATH=site python -c '{script}' init new --preset paper")
    assert Path(outcome.out.strip()).is_relative_to(tmp_path)
    assert (tmp_path / "new/dvc.yaml").read_bytes() == (root / "dvc.yaml").read_bytes()
    assert "analytics = false" in (tmp_path / "new/.dvc/config").read_text()
    assert (tmp_path / "site/ipocast/reporting/templates/report.html").exists()
