"""The benchmark in a workspace, under DVC."""

import json
import shutil
import socket
import subprocess
import sys

import mlflow
import pandas as pd
import pytest
import yaml
from dvc.exceptions import ReproductionError
from dvc.repo import Repo
from typer.testing import CliRunner

from ipocast.cli.main import app
from ipocast.core.errors import InputError
from ipocast.core.files import digest_files, read_json
from ipocast.core.workspace import Workspace
from ipocast.market.simulate import simulate
from ipocast.market.writer import write_market
from ipocast.pipeline import stages
from ipocast.pipeline.creation import create
from ipocast.tracking.runs import Experiment
from ipocast.tracking.store import Store
from tests.llm.provider import KEY, answer, completion, prompt_of, week_one
from tests.support import small_params


def configure(root, **sections):
    path = root / "params.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | sections))


def repro(root):
    """`dvc repro`, with its stages run in this process. Returns the stages that ran."""
    ran = []

    def run(_, command, **__):
        _, _, stage, *task = command.split()
        ran.append(stage)
        stages.run(Workspace(root), stage, *(task or [None]))

    with pytest.MonkeyPatch.context() as patch, Repo(str(root)) as repo:
        patch.chdir(root)
        patch.setattr("dvc.stage.run._run", run)
        try:
            repo.reproduce()
        except ReproductionError as error:
            raise error.__cause__ from None
    return [stage for stage in ran if stage not in ("fingerprint", "publish")]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llm")
    write_market(simulate(seed=2, years=2, scale=0.5), folder / "market")
    create(root := folder / "workspace", folder / "market", "quick")
    peak = small_params("peak", models={"median": {}, "week_one": {}}, blend=False)
    configure(root, tasks=["peak"], workers=1, peak=peak)
    repro(root)
    return root


@pytest.fixture
def root(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(trained, tmp_path / "workspace"))
    return tmp_path / "workspace"


def llm_runs(root):
    client = Store(Workspace(root)).client
    experiment = client.get_experiment_by_name("demo-peak").experiment_id
    runs = client.search_runs([experiment], "tags.kind = 'llm'")
    return {run.data.tags["model"]: run for run in runs}


def traces(run):
    where = [run.info.experiment_id]
    return mlflow.search_traces(locations=where, run_id=run.info.run_id, return_type="list")


def test_it_is_off_by_default_and_then_loads_nothing_heavy(root):
    script = (
        "import sys; from ipocast.core.workspace import Workspace;"
        "from ipocast.pipeline.llm import llm; llm(Workspace.find());"
        "print({'openai', 'pandas', 'numpy', 'mlflow'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert done.stdout.strip() == b"set()"
    assert repro(root) == []
    assert "peak-llm" not in (root / "reports/index.html").read_text()
    assert not (root / "llm.db").exists()


def test_llms_join_the_results_and_change_none(root, provider, capsys, monkeypatch):
    hosts, resolve = set(), socket.getaddrinfo

    def loopback_only(host, *args, **options):
        hosts.add(host)
        if host != "127.0.0.1":
            raise socket.gaierror
        return resolve(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    before = digest_files(root / "models", root / "reports/peak")
    provider.behave = lambda body: week_one(body) if body["temperature"] < 1 else completion(KEY)
    model = provider.settings(temperatures=[0.2, 1.5], key_env="XAI_API_KEY")
    configure(root, llm={"run": ["fake"], "attempts": 2, "models": {"fake": model}})
    assert repro(root) == ["llm", "report"]
    assert digest_files(root / "models", root / "reports/peak") == before
    assert len(Store(Workspace(root)).client.search_model_versions()) == 1
    assert hosts == {"127.0.0.1"}

    scores = read_json(root / "reports/llm/peak/scores.json")
    good, bad, size = "llm:fake@0.2", "llm:fake@1.5", scores["examples"]
    for llm, twin in ((good, "week_one"), (bad, "median")):
        for part in ("holdout", "intervals"):
            assert scores[part][llm]["uss_day"] == scores[part][twin]["uss_day"]
    said, page = capsys.readouterr().err, (root / "reports/index.html").read_text()
    assert good in said
    assert f"{bad} has no valid reply for {size} of {size}" in said
    for section in ("leaderboard", "llm", "tests", "all"):
        assert good in page.split(f'id="peak-{section}"')[1].split("<h3")[0]

    table, own = (pd.read_csv(root / f"reports/{f}/holdout.csv") for f in ("llm/peak", "peak"))
    assert list(table) == [*own, "id", "failure"]
    assert not table["selected"].any()
    assert table[["p_new_high", "upside_q50"]].isna().all(axis=None)
    assert table.groupby("model")["failure"].count().to_dict() == {good: 0, bad: size}

    runs = llm_runs(root)
    assert runs[good].data.params["temperature"] == "0.2"
    assert runs[good].data.metrics["uss_day"] == scores["holdout"][good]["uss_day"]
    assert runs[bad].data.metrics["failures"] == size
    assert {len(trace.data.spans) for trace in traces(runs[bad])} == {3}
    shown = {prompt_of(trace.data.spans[1].inputs) for trace in traces(runs[good])}
    assert shown == {prompt_of(body) for body in provider.bodies if body["temperature"] < 1}
    assert not [f for f in root.rglob("*") if f.is_file() and KEY.encode() in f.read_bytes()]

    assert repro(root) == []
    assert len(provider.bodies) == 3 * size
    assert [len(traces(run)) for run in llm_runs(root).values()] == [size] * 2


def test_a_fault_costs_no_other_result_and_is_tried_again(root, provider, monkeypatch):
    shutil.rmtree(root / "mlruns")
    monkeypatch.delenv("XAI_API_KEY")
    sound = provider.settings(temperatures=[0])
    models = {"keyed": sound | {"key_env": "XAI_API_KEY", "model": "other"}, "sound": sound}
    configure(root, llm={"run": list(models), "models": models})
    for _ in range(2):
        with pytest.raises(InputError, match=r"llm\.models\.keyed: it needs a key"):
            repro(root)
    assert Store(Workspace(root)).client.get_model_version_by_alias("demo-peak", "challenger")
    assert "Not scored: llm.models.keyed" in (root / "reports/index.html").read_text()
    assert list(llm_runs(root)) == ["llm:sound@0"]

    # This time publishing is cut short, after the new run's traces and before its end.
    monkeypatch.setenv("XAI_API_KEY", KEY)
    fill = Experiment._fill
    monkeypatch.setattr(Experiment, "_fill", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        repro(root)
    monkeypatch.setattr(Experiment, "_fill", fill)
    assert repro(root) == []
    assert "Not scored" not in (root / "reports/index.html").read_text()
    assert [len(traces(run)) * 2 for run in llm_runs(root).values()] == [len(provider.bodies)] * 2

    configure(root, llm={"run": ["typo"]})
    with pytest.raises(InputError, match="run names typo"):
        repro(root)
    assert not (root / "reports/llm/peak").exists()


def test_exported_records_can_be_answered_by_file(root):
    def command(*words):
        return CliRunner().invoke(app, words, catch_exceptions=False).stdout

    command("prompts", "--out", "records.jsonl")
    rows = map(json.loads, (root / "records.jsonl").read_text().splitlines())
    ids = [row["id"] for row in rows if row["role"] == "target"]
    pd.DataFrame({"id": ids[1:], "reply": answer(day=7)}).to_csv(root / "answers.csv", index=False)
    assert f"{len(ids) - 1} valid replies" in command("import", "replies", "mine", "answers.csv")
    assert repro(root) == ["llm", "report"]
    table = pd.read_csv(root / "reports/llm/peak/holdout.csv").set_index("id")
    assert (table.loc[ids[1:], "peak_day"] == 7).all()
    assert table.loc[ids[0], "failure"] == "there is no reply"
    assert "temperature" not in llm_runs(root)["llm:mine"].data.params
    assert command("prompts", "--template").format(references="", target="")
