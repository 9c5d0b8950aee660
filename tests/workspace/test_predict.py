import io
import json
import shlex
from dataclasses import replace

import httpx
import mlflow
import pandas as pd
import pytest

from ipocast.core.catalog import TASKS
from ipocast.core.workspace import Workspace
from ipocast.market.reader import read_market
from ipocast.market.writer import write_market
from ipocast.serving.bundle import request_rows
from ipocast.serving.cases import in_market
from ipocast.serving.choosing import choose
from tests.support import small_market
from tests.workspace.driving import TODAY, blocks, logged, server, shell


@pytest.fixture
def listing(ipocast, peak_workspace, tmp_path):
    """A finished listing: its row of the replay, and its price file."""
    replay = ipocast("predict", "peak", "--since", "2024-11-01").table
    ipos, bars = (small_market().tables[name] for name in ("ipos", "bars"))
    row = replay[replay["ticker"].isin(ipos["ticker"][ipos["price_scale"] == 1])].iloc[0]
    [price] = ipos.loc[ipos["ticker"] == row["ticker"], "offer_price"]
    own = bars.loc[
        bars["ticker"] == row["ticker"], ["date", "open", "high", "low", "close", "volume"]
    ]

    def forecast(rows=own, *more, price=price):
        rows.to_csv(tmp_path / "prices.csv", index=False)
        given = "--bars", tmp_path / "prices.csv", "--offer-price", price
        return ipocast("predict", "peak", *given, "--listing-date", row["listing_date"], *more)

    return row, own, forecast


def test_a_price_file_replays_day_fives_forecast(listing, tmp_path):
    row, bars, forecast = listing
    split = bars.assign(**{name: bars[name] * 20 for name in ("open", "high", "low", "close")})
    for outcome in (
        forecast(bars, "--plot", tmp_path / "fan.png"),
        forecast(bars[:5][::-1]),
        forecast(split.assign(volume=bars["volume"] / 20), "--price-scale", 20),
    ):
        assert outcome.table.iloc[0].drop("ticker").to_dict() == row.drop("ticker").to_dict()
    assert (tmp_path / "fan.png").read_bytes().startswith(b"\x89PNG")


def test_an_unfinished_price_file_is_forecast_from_its_last_day(listing):
    _, bars, forecast = listing
    for day in (1, 3, 12):
        [made] = forecast(bars[:day]).table.itertuples()
        assert (made.as_of, made.model) == (
            f"{bars['date'].iloc[day - 1]:%Y-%m-%d}",
            "ridge (any_day)",
        )
        assert made.peak_price >= bars["high"][:day].max() - 1e-6
        assert made.peak_day > day or made.peak_day == bars["high"][:day].argmax() + 1


def test_a_bad_price_file_exits_2_with_one_message(listing):
    row, bars, forecast = listing
    for outcome, cause in (
        (forecast(bars[1:]), f"first day missing: no bar for {row['listing_date']}"),
        (forecast(bars.drop(bars.index[2])), "day missing in week one"),
        (forecast(bars, price=0.01), "likely a later reverse split"),
        (forecast(bars.drop(columns="high")), "high"),
    ):
        assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
        assert "prices.csv" in outcome.err
        assert cause in outcome.err


def test_a_deal_outside_the_screen_is_named_beside_its_forecast(listing):
    _, bars, forecast = listing
    cheap = bars.assign(
        **{n: bars[n] / bars["open"].iloc[0] * 3 for n in ("open", "high", "low", "close")}
    )
    [note] = forecast(cheap, price=3).table["note"]
    assert "outside the model's screen: offer price below 5" in note


def test_a_model_refuses_another_market_and_options_of_other_tasks(
    peak_workspace, ipocast, tmp_path
):
    real = small_market().config.model_copy(update={"name": "real", "simulated": False})
    write_market(replace(small_market(), config=real), tmp_path / "real")
    for arguments, cause in (
        (["peak", "--market", tmp_path / "real"], "this model was trained on demo (simulated)"),
        (["peak", "--risk", 0.2], "a peak forecast takes no risk"),
        (["peak", "--version", 7], "has no version 7"),
        (["peak", "--alias", "champion"], "has no alias champion"),
        (["peak", "--bars", "x.csv"], "--bars needs --offer-price"),
        (["peek"], "unknown task"),
    ):
        outcome = ipocast("predict", *arguments)
        assert outcome.code == 2
        assert cause in outcome.err


@pytest.mark.parametrize("task", TASKS)
def test_a_replay_does_not_change_when_later_data_arrives(workspace, ipocast, task, tmp_path):
    write_market(small_market(), tmp_path / "later")
    early = ipocast("predict", task, "--since", "2024-12-01").table
    later = ipocast("predict", task, "--since", "2024-12-01", "--market", tmp_path / "later").table
    early, later = (t[t["as_of"] < TODAY].drop(columns="note") for t in (early, later))
    assert len(early) > 3
    pd.testing.assert_frame_equal(early.reset_index(drop=True), later.reset_index(drop=True))


def open_request(task):
    """The raw rows behind what `predict` forecasts by default."""
    workspace = Workspace.find()
    predictor, market = choose(workspace, task), read_market(workspace.market)
    cases = [case for case in in_market(predictor, market, None) if len(case.examples)]
    rows = [request_rows(case.predictor.bundle.task, market, case.examples) for case in cases]
    return pd.concat(rows, ignore_index=True)


def assert_same(served, printed):
    served = pd.read_csv(io.StringIO(served.to_csv(index=False)), keep_default_na=False)
    pd.testing.assert_frame_equal(served, printed, atol=1e-6)


@pytest.mark.parametrize("task", TASKS)
def test_the_pyfunc_gives_predicts_forecasts_from_raw_rows(workspace, ipocast, task):
    printed = ipocast("predict", task).table
    model = mlflow.pyfunc.load_model(f"models:/demo-{task}@challenger")
    assert_same(model.predict(open_request(task)), printed)


def test_the_documented_ways_to_forecast_agree(workspace, ipocast):
    assert ipocast("promote", "peak", "--force").code == 0
    commands, servers, curl = blocks("serving.md", "sh")
    for line in commands.splitlines():
        assert ipocast(*shlex.split(line, comments=True)[1:]).code == 0
    [script] = blocks("serving.md", "python")
    check = "\nimport sys; assert not {'lightning', 'shap', 'optuna'} & set(sys.modules)"
    assert len(shell(workspace, ["python", "-c", script + check]).table) == 1

    printed, rows, replies = ipocast("predict", "peak").table, open_request("peak"), []
    before = logged(workspace)
    for command in servers.splitlines():
        with server(workspace, command.removesuffix(" --port 5001")) as address:

            def post(rows, address=address):
                body = {"dataframe_records": json.loads(rows.to_json(orient="records"))}
                return httpx.post(f"{address}/invocations", json=body, trust_env=False, timeout=60)

            assert_same(pd.DataFrame(post(rows).json()["predictions"]), printed)
            replies.append(shell(workspace, curl.replace("http://127.0.0.1:5001", address)).out)
            for bad, cause in (
                (rows[rows["ticker"] == printed["ticker"][0]][1:], "first day missing"),
                (rows.assign(offer_price=-1.0), "offer_price"),
                (rows.assign(date="soon"), "soon"),
                (rows.drop(columns="high"), "high"),
            ):
                reply = post(bad)
                assert reply.status_code == 400
                assert cause in reply.json()["message"]
        assert logged(workspace) == sorted([*before, "NEW"])
    assert replies[0] == replies[1]
    assert json.loads(replies[0])["predictions"][0]["peak_price"] >= 27.3 - 1e-9


@pytest.mark.parametrize("task", TASKS)
def test_explain_adds_up_to_the_forecast_that_predict_gave(workspace, ipocast, task):
    explained = {
        "peak": "p_new_high",
        "underperformance": "p_below_offer",
        "issuance": "expected_count",
    }[task]
    live, past = (ipocast("predict", task, *more).table for more in ((), ("--since", "2024-05-01")))
    for made in (live.iloc[-1], past.iloc[0]):
        assert ipocast("explain", task, *made.iloc[:2], "--out", "why.csv").code == 0
        why = pd.read_csv("why.csv")
        assert why["base"][0] + why["effect"].sum() == pytest.approx(made[explained], abs=1e-5)
    assert "no forecast has NOBODY" in ipocast("explain", task, "NOBODY").err


def test_a_deals_name_stays_text_in_the_forecast(workspace, ipocast):
    (workspace / "deals.csv").write_text("ticker,listing_date,offer_price\n=1+1,2025-02-04,12\n")
    assert list(ipocast("predict", "underperformance", "--deals", "deals.csv").table["ticker"]) == [
        "'=1+1"
    ]
