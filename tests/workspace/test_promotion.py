import json
import shutil

import pandas as pd
import pytest

from ipocast.core.files import read_json, write_json
from ipocast.core.workspace import Workspace
from ipocast.market.writer import write_market
from ipocast.serving import gate
from ipocast.serving.choosing import predictor_for, registry_for
from ipocast.tracking.promotion import History
from tests.support import small_market
from tests.workspace.driving import contents, repro, set_params


@pytest.fixture
def registry(peak_workspace):
    return registry_for(Workspace.find(), "peak")


@pytest.fixture
def quick_probe(monkeypatch):
    """The fresh process has tests of its own, and takes seconds."""
    monkeypatch.setattr(gate, "loads", lambda *_: gate.Check(True, "not probed"))


def clone(registry, tmp_path):
    """Register version 1's files again. Returns the new version's number and its bundle."""
    folder = shutil.copytree(registry.folder(1), tmp_path / f"clone{len(registry.versions())}")
    client = registry.store.client
    version = client.create_model_version(
        registry.name, folder.as_uri(), registry.version(1).run_id
    )
    return int(version.version), folder / "artifacts" / "bundle"


def edit_holdout(bundle, change):
    path = bundle / "holdout" / f"{read_json(bundle / 'plan.json')['selected']}.parquet"
    change(pd.read_parquet(path)).to_parquet(path)


def champion(ipocast):
    versions = json.loads(ipocast("models", "--json").out)
    return next((v["version"] for v in versions if "champion" in v["aliases"]), None)


def test_promotion_prints_its_evidence_and_predict_follows(registry, ipocast):
    outcome = ipocast("promote", "peak", "--reason", "first")
    assert (outcome.code, outcome.out.count("pass: ")) == (0, 2)
    [listed] = json.loads(ipocast("models", "--json").out)
    assert listed.keys() >= {"task", "name", "version", "aliases", "model", "metrics"}
    assert (listed["name"], listed["aliases"]) == ("demo-peak", ["challenger", "champion"])
    assert ": the champion" in ipocast("predict", "peak").err
    assert "first [pass" in ipocast("history", "peak").out


def test_a_version_that_lost_to_its_baseline_is_refused_unless_forced(
    registry, ipocast, tmp_path, quick_probe
):
    number, bundle = clone(registry, tmp_path)
    manifest = read_json(bundle / "manifest.json")
    manifest["holdout"]["week_one"]["skill"] = 0.99
    write_json(bundle / "manifest.json", manifest)
    outcome = ipocast("promote", "peak", "--version", number)
    assert (outcome.code, champion(ipocast), History(registry).moves()) == (1, None, [])
    assert "FAIL: Mean skill" in outcome.out
    assert ipocast("promote", "peak", "--version", number, "--force").code == 0
    [move] = History(registry).moves()
    assert (move.kind, move.after, "FAIL" in move.why) == ("forced promotion", number, True)


def test_a_version_must_be_no_worse_than_the_champion_on_enough_examples(
    registry, ipocast, tmp_path, quick_probe
):
    ipocast("promote", "peak")
    worse, bundle = clone(registry, tmp_path)
    edit_holdout(bundle, lambda beliefs: beliefs.assign(p_new_high=0.5))
    outcome = ipocast("promote", "peak", "--version", worse)
    assert (outcome.code, champion(ipocast)) == (1, 1)
    assert "FAIL: on " in outcome.out

    brief, bundle = clone(registry, tmp_path)
    pd.read_parquet(bundle / "reference.parquet")[:29].to_parquet(bundle / "reference.parquet")
    assert "FAIL: there are 29 out-of-sample" in ipocast("promote", "peak", "--version", brief).out

    equal, _ = clone(registry, tmp_path)
    assert "+0.0% against the champion's" in ipocast("promote", "peak", "--version", equal).out
    assert champion(ipocast) == equal


def test_a_version_that_cannot_load_is_refused(registry, ipocast, tmp_path):
    number, bundle = clone(registry, tmp_path)
    shutil.rmtree(bundle / "fits")
    outcome = ipocast("promote", "peak", "--version", number)
    assert (outcome.code, champion(ipocast)) == (1, None)
    assert "FAIL: it does not load" in outcome.out


def test_the_champion_forecasts_the_examples_newer_than_its_training(
    peak_workspace, registry, ipocast, tmp_path, quick_probe
):
    ipocast("promote", "peak")
    write_market(small_market(), tmp_path / "later")
    set_params(peak_workspace, market=str(tmp_path / "later"))
    repro(peak_workspace)
    assert ("demo-peak", "champion", 1) in contents(peak_workspace)["aliases"]
    old, new = (predictor_for(registry, number) for number in (1, 2))
    wanted = new.bundle.truth
    assert 0 < old.in_sample(wanted).sum() < len(wanted)
    beliefs = gate.out_of_sample(old, wanted, Workspace.find())
    assert beliefs.index.equals(wanted.index)
    # What the champion was trained on comes from its stored holdout, and not from the refit.
    refit = old.bundle.forecaster.served(wanted)
    same = (beliefs["upside_q90"] - refit["upside_q90"]).abs() < 1e-9
    assert same.equals(~old.in_sample(wanted))
    assert f"on {len(wanted)} out-of-sample listings" in ipocast("promote", "peak").out


def test_rollback_undoes_each_move_in_turn_including_one_made_by_hand(
    registry, ipocast, tmp_path, quick_probe
):
    assert ipocast("rollback", "peak").code == 1
    second, third = (clone(registry, tmp_path)[0] for _ in range(2))
    ipocast("promote", "peak")
    ipocast("promote", "peak", "--version", second)
    registry.store.client.set_registered_model_alias("demo-peak", "champion", third)
    for expected in (second, 1, None):
        assert ipocast("rollback", "peak").code == 0
        assert champion(ipocast) == expected
    moves = History(registry).moves()
    assert [move.kind for move in moves] == ["promotion"] * 2 + ["by hand"] + ["rollback"] * 3
    assert all(move.who and move.when and move.why for move in moves)


def test_newer_formats_are_refused(peak_workspace, registry, ipocast):
    path = registry.folder(1) / "artifacts/bundle/manifest.json"
    write_json(path, read_json(path) | {"format": 2})
    assert "the model is in format 2" in ipocast("predict", "peak").err
    write_json(peak_workspace / "mlruns/format.json", 2)
    assert "mlruns is in format 2" in ipocast("models").err
    (peak_workspace / "market.yaml").write_text("format: 2\nnew_key: 1")
    assert "market.yaml is in format 2" in ipocast("check", peak_workspace).err
