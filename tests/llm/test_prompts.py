"""No identifier, and no outcome that was unknown at the time, reaches a prompt."""

import json
import re
from dataclasses import replace

import pandas as pd
import pytest

from ipocast.core.errors import InputError
from ipocast.llm.params import Endpoint
from ipocast.llm.prompt import questions, tokens
from ipocast.llm.records import Step, all_targets, export, steps
from ipocast.market.reader import read_market
from ipocast.market.schemas import OHLC
from ipocast.training.holdout import holdout_judge
from tests.llm.provider import PRESET
from tests.support import labelled, small_market, small_task

NARROW = Endpoint(**PRESET["models"]["local"])
WIDE = NARROW.model_copy(update={"context": 10**6})


def holdout_of(market, given=False, **tables):
    task = small_task("peak")
    examples = labelled(task, replace(market, tables={**market.tables, **tables}))
    return steps(holdout_judge(task, examples, given))


def prompts(holdout, endpoint=NARROW):
    return [question.prompt for question in questions(holdout, endpoint)]


def check_masked(text, ipos):
    words = set(re.findall(r"\w+", text))
    # A ticker of one letter can be a word of the prompt's own.
    assert not words & {ticker for ticker in ipos["ticker"] if len(ticker) > 1}
    assert not [name for name in ipos["company"] if name in text]
    assert not re.search(r"(?<![.\d])(19|20)\d\d(?![.\d])", text)


def test_no_name_ticker_or_date_reaches_a_prompt(holdout):
    check_masked("\n".join(prompts(holdout, WIDE)), small_market().tables["ipos"])


@pytest.mark.parametrize("column", ["ticker", "company", "listing_date"])
def test_a_planted_identifier_is_caught(column):
    ipos = small_market().tables["ipos"]
    with pytest.raises(AssertionError):
        check_masked(f"Offer price 5.00. {ipos[column].iloc[3]}.", ipos)


def test_renaming_and_a_later_reverse_split_change_no_prompt(holdout):
    market = small_market()
    ipos, bars = (market.tables[name].copy() for name in ("ipos", "bars"))
    ipos["company"], ipos["price_scale"] = "Another", ipos.get("price_scale", 1.0) * 64
    bars[list(OHLC)] *= 64
    for table in (ipos, bars):
        table["ticker"] += "X"
    assert prompts(holdout_of(market, ipos=ipos, bars=bars)) == prompts(holdout)


def later_bars_doubled(market, step):
    """The bars, with every price after day 5 of the step's listings doubled."""
    bars = market.tables["bars"].copy()
    cut = bars["ticker"].map(step.valid.set_index("ticker")["as_of"])
    bars.loc[bars["date"] > cut, list(OHLC)] *= 2
    return bars


def test_no_target_outcome_reaches_a_prompt(holdout):
    changed = holdout_of(small_market(), bars=later_bars_doubled(small_market(), holdout[0]))
    assert prompts(changed[:1], WIDE) == prompts(holdout[:1], WIDE)
    assert export(changed) == export(holdout)
    # The same change does reach the next step, by when those outcomes were known.
    assert prompts(changed[1:2], WIDE) != prompts(holdout[1:2], WIDE)


def test_references_were_known_before_their_target_was_forecast(holdout):
    assert len(holdout) > 1
    for step in holdout:
        known = dict(
            zip(step.references["id"], step.train["known_at"][step.references.index], strict=True)
        )
        for question, as_of in zip(questions([step], WIDE), step.valid["as_of"], strict=True):
            assert max(known[name] for name in re.findall(r"ref_\w+", question.prompt)) < as_of
    assert len(holdout[1].references) > len(holdout[0].references)


def test_the_export_is_safe_for_every_target(holdout):
    rows = [json.loads(line) for line in export(holdout)]
    assert all(list(row) == ["id", "role", "text"] for row in rows)
    assert all(("Outcome" in row["text"]) == (row["role"] == "reference") for row in rows)
    assert [row["id"] for row in rows] == [
        *holdout[0].references["id"],
        *sorted(all_targets(holdout)["id"]),
    ]
    assert len({row["id"] for row in rows}) == len(rows)


def test_a_record_states_the_week_and_the_outcome():
    days = pd.bdate_range("2024-03-04", "2024-04-03").drop(pd.Timestamp("2024-03-29"))
    close = [24, 22, 20, 18, 16, *[30] * 2, *[25] * (len(days) - 7)]
    bars = pd.DataFrame({"ticker": "AAA", "date": days.as_unit("ns"), "close": close}).assign(
        open=lambda b: b.close + 0.0, high=lambda b: b.close + 1.0, low=lambda b: b.close - 1.0
    )
    ipos = pd.DataFrame({"ticker": ["AAA"], "listing_date": bars["date"][:1], "offer_price": 20.0})
    market = replace(small_market(), tables={"ipos": ipos, "bars": bars.assign(volume=100.0)})
    rows = small_task("peak").examples(market, None)
    assert json.loads(Step(rows, rows).references["line"].item())["text"] == (
        "Offer price 20.00. Seen: days 1-5 of 22. Mean open 0.000, high 0.050, low -0.050, "
        "close 0.000, range 0.100. Share of closes at or above the offer 0.6. Close slope -0.100. "
        "Max before min 1. Up/down volume 0.26. Max 0.2500 on day 1. Min -0.2500 on day 5. "
        "Outcome: type 3, peak 0.5500 on day 6."
    )


def test_a_small_context_gets_the_nearest_references(holdout):
    train = holdout[0].train
    step = Step(train, train[::7].drop(columns="actual_peak_pct"))
    for row, question in zip(step.valid.index, questions([step], NARROW), strict=True):
        assert step.references["id"][row] in question.prompt
        assert 1 < question.references == question.prompt.count("ref_") < 10
        assert tokens(question.prompt) + NARROW.max_tokens < NARROW.context
    assert {question.references for question in questions([step], WIDE)} == {len(train)}


def test_a_context_that_holds_no_reference_is_refused(pair):
    with pytest.raises(InputError, match="holds no reference: raise context"):
        questions(pair, NARROW.model_copy(update={"context": 500}))


def test_listings_with_one_summary_get_ids_of_their_own(holdout):
    twins = pd.concat([holdout[0].valid[:1]] * 2, ignore_index=True)
    assert Step(holdout[0].train, twins).targets["id"].is_unique


def test_the_papers_listings_are_masked_and_priced_as_offered(markets):
    market = read_market(markets / "us-104")
    holdout = holdout_of(market, given=True)
    assert (len(holdout[0].references), len(all_targets(holdout))) == (84, 20)
    text = "\n".join(prompts(holdout, WIDE))
    check_masked(text, market.tables["ipos"])
    prices = {float(price) for price in re.findall(r"Offer price (\d+\.\d+)", text)}
    assert prices == set(market.tables["ipos"]["offer_price"].round(2))
