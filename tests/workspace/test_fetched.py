"""From nothing to a forecast, against local stand-ins for the public services."""

from tests.sources.collectors.services import FakeServices
from tests.support import small_market, small_params
from tests.workspace.driving import repro, set_params, shell


def test_fetch_then_repro_then_predict(tmp_path):
    with FakeServices(small_market()) as services:
        variables = [f"{name}={value}" for name, value in services.env(tmp_path / "cache").items()]
        fetch = ["ipocast", "fetch", "fetched", "--since", "2023-01-01", "--prices", "tiingo"]
        shell(tmp_path, ["env", *variables, *fetch])
    shell(tmp_path, "ipocast init workspace --market fetched")
    peak = small_params("peak", models={"week_one": {}, "ridge": {}}, moments={})
    set_params(tmp_path / "workspace", tasks=["peak"], workers=1, peak=peak)
    repro(tmp_path / "workspace")
    table = shell(tmp_path / "workspace", "ipocast predict peak --since 2025-09-01").table
    assert len(table) > 10
    assert set(table["ticker"]) <= set(small_market().tables["ipos"]["ticker"])
    assert table["note"].str.contains("simulated").all()
