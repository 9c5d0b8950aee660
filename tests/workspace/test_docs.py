"""The manual's examples, run as written."""

import re
import shlex
import shutil

import pytest
import yaml
from typer.main import get_command

from ipocast.cli.main import app
from ipocast.core.catalog import PACKAGE, TASKS
from ipocast.market.reader import read_market
from tests.support import small_params
from tests.workspace import driving
from tests.workspace.driving import DOCS, blocks, make_workspace, repro, set_params, shell

PAGES = ["../README.md", *sorted(path.name for path in DOCS.glob("*.md"))]
# These need the user's own files or a service, or never end. Other tests run them.
NOT_RUN = ("ui", "serve", "fetch", "import")


def commands(page):
    """The words after `ipocast` on each line of the page's shell examples."""
    lines = (shlex.split(line, True) for line in lines_of(page) if "ipocast " in line)
    return [words[words.index("ipocast") + 1 :] for words in lines if "ipocast" in words]


def lines_of(page):
    return [line for block in blocks(page, "sh") for line in block.splitlines()]


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_a_pages_commands(workspace, ipocast, page):
    shutil.copytree(workspace / "data/raw", workspace / "my-market")
    shutil.copytree(workspace / "data/raw", workspace / "us")
    for line in lines_of(page):
        if line.startswith("printf"):
            shell(workspace, line)
    for words in commands(page):
        if words[0] in NOT_RUN:
            command = get_command(app)
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            command.make_context("ipocast", words)
        else:
            outcome = ipocast(*words)
            assert outcome.code == 0, (words, outcome)


def test_the_dvc_commands_of_the_pipeline_page(peak_workspace):
    shell(peak_workspace, "git -c user.name=test -c user.email=test@localhost commit -am run")
    for line in lines_of("pipeline.md"):
        if re.match("dvc (metrics|plots|exp)", line):
            shown = shell(peak_workspace, line).out
    assert "peak.models.forest.trees" in shown


def test_the_demo_page_writes_a_market(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(blocks("demo.md", "python")[0], {})
    listings = len(read_market("demo", ["ipos"]).tables["ipos"])
    assert f"| `ipos` | {listings:,} |" in (DOCS / "demo.md").read_text()


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?(.*?)\)", (DOCS / page).read_text()
        ):
            path = (DOCS / page).parent / target if target else DOCS / page
            assert path.exists(), (page, target)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", path.read_text().lower())
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_a_new_model_of_each_task_is_one_file_and_one_line(tmp_path, monkeypatch):
    package = shutil.copytree(PACKAGE, tmp_path / "source" / "ipocast")
    monkeypatch.setitem(driving.ENVIRONMENT, "PYTHONPATH", str(package.parent))
    workspace = make_workspace(tmp_path, TASKS)
    pattern = r"`(\w+)/models/(\w+).py`, with the line `\2: (.*?)`:\s+```python\n(.*?)```"
    examples = re.findall(pattern, (DOCS / "architecture.md").read_text(), re.DOTALL)
    assert sorted(task for task, *_ in examples) == list(TASKS)
    baselines = {"issuance": "last", "underperformance": "base_rate", "peak": "median"}
    for task, name, line, code in examples:
        (package / task / "models" / f"{name}.py").write_text(code)
        models = {baselines[task]: {}, name: yaml.safe_load(line)}
        set_params(workspace, **{task: small_params(task, models=models, moments={})})
    repro(workspace)
    for task, name, *_ in examples:
        assert set(shell(workspace, f"ipocast predict {task}").table["model"]) == {name}
