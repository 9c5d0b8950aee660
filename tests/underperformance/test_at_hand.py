"""Forecasts before pricing and with inputs missing, and the flag from an investor's costs."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from ipocast.cli.options import preference
from ipocast.core.errors import InputError
from ipocast.core.model import features
from ipocast.market.config import MarketConfig
from ipocast.serving.bundle import Bundle, request_rows, save_bundle
from ipocast.serving.cases import forecasts, in_market, in_rows
from ipocast.serving.package import signature
from ipocast.serving.predictor import Predictor
from ipocast.serving.pyfunc import answer
from ipocast.training.results import Results
from ipocast.underperformance.at_hand.cases import case_for
from ipocast.underperformance.at_hand.scenarios import SCENARIOS, typical_prices
from ipocast.underperformance.inputs import Inputs
from ipocast.underperformance.track import Skill
from tests.support import lab_of, labelled, small_market, small_task, tuned, walked

MOMENT = "underperformance at_hand"
DECLARED = ["sector", "subscription_x", "anchor_share"]


def declaring(**settings):
    """The simulated market, with two more columns that might come only with pricing."""
    market, random = small_market(), np.random.default_rng(0)
    ipos = market.tables["ipos"]
    ipos = ipos.assign(**{name: random.random(len(ipos)) for name in DECLARED[1:]})
    config = market.config.model_copy(update={"features": DECLARED, **settings})
    return replace(market, config=config, tables={**market.tables, "ipos": ipos})


def moved_by(market, **changes):
    """The cases in which a feature or the screen moves when every deal's columns are changed."""
    changed = replace(
        market, tables=market.tables | {"ipos": market.tables["ipos"].assign(**changes)}
    )
    before, after = (small_task(MOMENT).examples(m, market) for m in (market, changed))
    # The market's unit of value is read from earlier deals, and carries their rounding.
    names = [*features(before), "excluded", "deal_size"]
    before, after = (t[names].round(6).assign(case=t["case"]) for t in (before, after))
    return {case for case, rows in before.groupby("case") if not rows.equals(after.loc[rows.index])}


def early(cases):
    return {case for case in cases if case.startswith("before pricing")}


@pytest.mark.parametrize("pricing_only", [None, ["anchor_share"]])
def test_nothing_that_comes_with_pricing_moves_a_feature_before_it(pricing_only):
    moved = moved_by(
        declaring(pricing_only=pricing_only),
        offer_price=lambda deals: deals["offer_price"] / 4,
        offer_value=lambda deals: deals["offer_value"] / 4,
        subscription_x=99.0,
        anchor_share=0.0,
    )
    assert "main inputs" in moved
    assert not early(moved)


def test_a_declared_column_is_seen_before_pricing_only_once_the_market_allows_it():
    assert not early(moved_by(declaring(), anchor_share=0.0))
    moved = moved_by(declaring(pricing_only=[]), anchor_share=0.0)
    assert early(moved) == {"before pricing"}
    with pytest.raises(ValueError, match="anchor is not one of the further columns"):
        MarketConfig(name="m", features=DECLARED, pricing_only=["anchor"])


@pytest.mark.parametrize(
    ("blank", "case"),
    [
        ("", "main inputs"),
        ("eps", "main inputs"),
        ("secondary_shares offer_value", "main inputs"),
        ("range_high", "no range"),
        ("offer_value offer_shares", "no size"),
        ("subscription_x", "no subscription figures"),
        ("eps roe", "no declared columns or company figures"),
        ("subscription_x eps roe", "no subscription figures, declared columns or company figures"),
        ("offer_price offer_value", "before pricing, no declared columns"),
        (
            "offer_price range_low",
            "before pricing, no declared columns, company figures, range or size",
        ),
    ],
)
def test_a_deal_takes_the_fullest_case_that_needs_nothing_it_lacks(blank, case):
    usual = "offer_price offer_value offer_shares range_low range_high eps roe roa net_margin"
    past = pd.DataFrame(1.0, [0], [*usual.split(), "issued_shares", *DECLARED])
    inputs = Inputs.of(declaring().config, past.assign(secondary_shares=np.nan).add_prefix("x_"))
    assert case_for(inputs, blank.replace(" ", "\n")) == case


@cache
def results_of(name):
    task = small_task(name, models={"base_rate": {}, "return_kernel": {"landmarks": 40}})
    examples = labelled(task, small_market())
    tuning = tuned(task, examples)
    judge, beliefs, forecaster = walked(task, examples, tuning)
    terms = {model: judge.terms(own) for model, own in beliefs.items()}
    about = small_market().config, tuning.plan, lab_of(examples), judge
    return Results(*about, beliefs, terms, tuning.beliefs, {"holdout": {}}, forecaster)


@pytest.fixture(scope="module")
def predictor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    save_bundle(folder, results_of("underperformance"), small_market(), "")
    save_bundle(folder / "moments/at_hand", results_of(MOMENT), small_market(), "")
    return Predictor(Bundle(folder), 1)


@pytest.fixture(scope="module")
def deal(predictor):
    """The raw row of a recent deal that lacks no group."""
    examples = predictor.bundle.examples.dropna(subset=["x_roe", "x_eps", "x_range_low"])
    rows = request_rows(predictor.bundle.task, small_market(), examples.tail(30))
    return rows.dropna().tail(1)


def asked(predictor, rows, **options):
    return forecasts(in_rows(predictor, rows, "deals", small_market()), options, None)


def test_before_pricing_a_deal_is_trained_on_as_it_looked_two_weeks_earlier(predictor, deal):
    examples = results_of(MOMENT).lab.examples.merge(deal[["ticker"]])
    trained = examples[examples["case"] == "before pricing, no declared columns"]
    day = trained["as_of"].item() - pd.Timedelta(days=14)
    [live] = in_rows(predictor, deal.drop(columns="offer_price"), "", small_market().cut(day))
    assert live.examples["as_of"].item() == day
    names = features(trained)
    pd.testing.assert_frame_equal(
        live.examples[names], trained[names].reset_index(drop=True), check_dtype=False
    )
    # No fit for that day may learn from an outcome that came in those two weeks.
    assert (trained["known_at"].item() - examples["known_at"].min()).days == 14


def test_each_deal_gets_one_forecast_that_names_what_it_lacked(predictor, deal):
    rows = [
        deal.assign(ticker="A"),
        deal.assign(ticker="B", range_low=np.nan, range_high=np.nan),
        deal.assign(ticker="C", offer_price=np.nan),
        deal[["listing_date", "range_low", "range_high"]].assign(ticker="D"),
    ]
    table = asked(predictor, pd.concat(rows)).set_index("ticker")
    assert list(table["model"].str.endswith("(at_hand)")) == [False, True, True, True]
    assert "lacks" not in table.loc["A", "note"]
    assert "lacks range_low, range_high; no range: " in table.loc["B", "note"]
    assert "lacks offer_price, offer_value; before pricing" in table.loc["C", "note"]
    assert list(table[list(SCENARIOS)].count(axis=1)) == [0, 0, 3, 3]
    # The simulated market plants that a deal priced above its range does better.
    assert table.loc["C", SCENARIOS[0]] > table.loc["C", SCENARIOS[2]]

    served = answer(predictor, pd.concat(rows), small_market(), {})
    json.dumps(served.to_dict("records"), allow_nan=False)
    declared = signature(predictor.bundle)
    assert set(served) == set(declared.outputs.input_names())
    assert "offer_price" in declared.inputs.optional_input_names()


def test_the_quoted_skill_is_that_of_the_holdout_deals_of_that_case_and_size(predictor):
    results, track = results_of(MOMENT), predictor.bundle.moments[0].task.track
    truth, model = results.judge.truth, results.plan.selected
    rows = truth[truth["case"] == "no declared columns, company figures, range or size"]
    chances = results.beliefs[model].loc[rows.index, "p_below_offer"]
    auc = roc_auc_score(rows["actual_below_offer"], chances)
    [note] = track.notes(model, rows[:1], rows["case"][:1])
    assert f"AUC {auc:.2f} and Brier skill" in note
    assert f"on {len(rows)} holdout deals" in note
    few = Skill.of(results.terms[model].loc[rows.index[:29]]).told("under 5")
    assert few == "too few holdout deals of size under 5 to measure skill (29)"


def test_upcoming_deals_are_forecast_and_only_those_still_to_list_are_watched(predictor):
    _, case = in_market(predictor, small_market(), None)
    made, today = case.predictor.forecast(case.examples, {}), small_market().through
    shown = case.predictor.bundle.task.watchlist(case.examples, made, today)
    upcoming = small_market().tables["upcoming"].query("security_type == 'operating'")
    coming = upcoming.query("expected_date > @today and (range_low + range_high) / 2 >= 5")
    assert set(shown["Ticker"]) == set(coming["ticker"]) != set()
    assert len(shown) < len(made)


def test_a_model_without_the_moment_refuses_an_unpriced_deal(deal, tmp_path):
    save_bundle(tmp_path, results_of("underperformance"), small_market(), "")
    with pytest.raises(InputError, match="no offer_price, and this model has no at_hand"):
        asked(Predictor(Bundle(tmp_path), 1), deal.assign(offer_price=np.nan))


def test_a_pricing_that_the_market_has_hardly_seen_gets_no_scenario():
    past = pd.DataFrame({"x_offer_price": [9.0] * 19 + [12.0] * 20 + [15.0] * 20})
    found = typical_prices(past.assign(x_range_low=10.0, x_range_high=12.0))
    assert found == {"p_if_within_range": 1, "p_if_above_range": 1.25}


def test_costs_flag_a_deal_just_when_buying_would_cost_more(predictor, deal):
    for rows in (deal, deal.assign(offer_price=np.nan)):
        [chance] = asked(predictor, rows)["p_below_offer"]
        for factor, avoid in ((1.01, True), (0.99, False)):
            made = asked(predictor, rows, loss=factor * (1 - chance), missed_gain=chance).iloc[0]
            assert (made["avoid"], made["p_below_offer"]) == (avoid, chance)
            assert "your costs flag" in made["note"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ((None, 1, None), "go together"),
        ((None, -1, 1), "above zero"),
        ((None, np.inf, 1), "above zero"),
        ((0.2, 1, 1), "give either"),
    ],
)
def test_costs_that_make_no_sense_are_refused(predictor, given, cause):
    with pytest.raises(InputError, match=cause):
        preference(*given)
    named = dict(zip(("risk", "loss", "missed_gain"), given, strict=True))
    with pytest.raises(InputError, match=cause):
        predictor.options({name: value for name, value in named.items() if value is not None})
