import pytest
from typer.testing import CliRunner

from ipocast.cli.importing import app


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "market"


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def run(folder):
    """`ipocast import KIND DIR ...`, which raises what the command would print as an error."""

    def run(kind, *arguments):
        command = ["import", kind, str(folder), *map(str, arguments)]
        result = CliRunner().invoke(app, command, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    return run


@pytest.fixture
def table(folder):
    from ipocast.market.config import read_config
    from ipocast.market.reader import read_table

    return lambda name: read_table(folder / f"{name}.csv", name, read_config(folder))
