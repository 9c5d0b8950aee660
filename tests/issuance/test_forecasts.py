from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from ipocast.core.catalog import load_task
from ipocast.core.errors import InputError
from ipocast.core.model import blind
from ipocast.issuance.ablations import lookback_ablation, music_ablation, music_verdict
from ipocast.issuance.examples import COUNTS
from ipocast.issuance.explanations import explanations
from ipocast.issuance.findings import findings
from ipocast.market.simulate import simulate
from ipocast.serving.bundle import request_rows
from ipocast.training.explaining import Attributions
from ipocast.training.results import Results
from tests.support import lab_of, labelled, small_market, tuned, walked

pytestmark = pytest.mark.filterwarnings("ignore")

LSTM = {"lookbacks": [2, 4], "epochs": 4, "batch_size": 128, "learning_rate": 0.02}
TASK = load_task(
    "issuance",
    {
        "folds": {"count": 3},
        "explain": {"models": "all", "rows": 4},
        "blend": False,
        "ablation_seeds": 2,
        "models": {"ma4": {}, "negbin": {}, "music": {}, "lstm": LSTM},
    },
)


@cache
def examples():
    return labelled(TASK, small_market())


def with_tables(market, **changes):
    tables = {**market.tables, **changes}
    return replace(market, tables={name: t for name, t in tables.items() if t is not None})


@cache
def results_of(case):
    market = simulate(seed=1, years=5, scale=0.8, mood=0) if case == "deaf" else small_market()
    if case == "gap":
        chart = market.tables["chart"].query(
            "not ('2020' <= date < '2022-06') and date < '2024-06'"
        )
        market = with_tables(market, chart=chart)
    if case == "bare":
        market = replace(market, tables={"offerings": market.tables["offerings"][["date", "cik"]]})
    rows = labelled(TASK, market)
    tuning = tuned(TASK, rows)
    judge, beliefs, forecaster = walked(TASK, rows, tuning)
    terms = {name: judge.terms(frame) for name, frame in beliefs.items()}
    scores = {
        "examples": len(terms["ma4"]),
        "holdout": {name: judge.scores(frame) for name, frame in terms.items()},
        "metrics": [{"name": "poisson_deviance", "better": "lower"}],
        "plan": tuning.plan.model_dump(),
        "baselines": ["ma4"],
        "cv": tuning.scores,
    }
    parts = judge, beliefs, terms, tuning.beliefs, scores, forecaster
    return Results(market.config, tuning.plan, lab_of(rows), *parts)


def test_a_planted_mood_effect_is_found_and_selected():
    results = results_of("planted")
    found = findings(results, TASK)
    assert "Music helped" in found.summary
    assert found.metrics["music_p_value"] < 0.01
    assert results.plan.selected == "music"


def test_no_mood_effect_is_found_where_none_is_planted():
    ablation = music_ablation(results_of("deaf"), 2)
    assert list(ablation["with"].map(len)) == [1, 1, 1, 2, 2, 2]
    assert not music_verdict(ablation)[2]
    assert ((ablation["p"] > 0.5) == (ablation["gap"] > 0)).all()


def test_the_verdict_corrects_for_trying_two_models():
    runs = pd.DataFrame({"period": "both", "p": [0.9, 0.03]})
    assert music_verdict(runs)[1:] == (0.06, False)
    assert music_verdict(runs[1:])[1:] == (0.03, True)


def test_a_short_chart_gives_music_its_own_folds():
    results = results_of("gap")
    cv, ablation = results.scores["cv"], music_ablation(results, 1)
    assert cv["music"]["examples"] == cv["lstm"]["examples"] < cv["negbin"]["examples"] * 0.6
    assert "leader" in cv["music"]
    assert set(ablation["period"]) == {"cross-validation", "both"}


def test_on_its_own_folds_music_must_win_by_a_standard_error(monkeypatch):
    results = results_of("gap")
    record = results.scores["cv"]["music"]
    lead = record["leader"]["poisson_deviance"] - record["pooled"]["poisson_deviance"]
    task = load_task("issuance", TASK.params.model_dump(exclude={"models": {"lstm"}}))
    for share, selected in ((0.9, "music"), (1.1, "negbin")):
        monkeypatch.setattr(
            "ipocast.training.selection._standard_error", lambda *_, s=share: s * lead
        )
        assert tuned(task, results.lab.examples).plan.selected == selected


def test_a_market_of_bare_offerings_runs_and_says_music_was_not_tested():
    results = results_of("bare")
    assert set(results.beliefs) == {"ma4", "negbin", "lstm"}
    assert "Music was not tested" in findings(results, TASK).summary


def test_the_lookback_is_the_best_on_the_folds_and_all_share_their_weeks():
    results = results_of("planted")
    table = lookback_ablation(results).set_index("lookback")
    assert (table.groupby("period")["weeks"].nunique() == 1).all()
    best = table.query("period == 'cross-validation'")["poisson_deviance"].idxmin()
    assert results.plan.recipes["lstm"].settings["lookback"] == best


def test_the_lstms_explained_function_is_its_forecast():
    results = results_of("planted")
    model, state = results.plan.recipes["lstm"].build(TASK), results.forecaster.states["lstm"]
    rows = examples().tail(9)
    made = results.forecaster.beliefs("lstm", rows)["expected_count"]
    np.testing.assert_allclose(model.function(state)(model.sequences(state, rows)), made, rtol=1e-4)
    found = explanations(Attributions(results.forecaster, results.lab.examples), None)
    assert [section.name for section in found.sections] == ["lstm_importance", "lstm_heatmap"]


def test_without_its_chart_a_music_model_hands_over_to_its_twin():
    forecaster = results_of("planted").forecaster
    market = with_tables(small_market().cut("2025-03-12"), chart=None)
    rows = TASK.examples(market, market).query("open")
    assert set(forecaster.chosen(rows)) == {"music_no_context"}
    assert np.isfinite(forecaster.served(rows)).all(axis=None)


def test_the_glm_is_the_papers():
    rows = examples().query("primary").rename(columns=lambda name: name.replace("x_count_", "y"))
    rows["angle"] = 2 * np.pi * rows["as_of"].dt.isocalendar()["week"].astype(float) / 52
    formula = "actual_count ~ y0 + y1 + y3 + I(y0 + y1 + y2 + y3) + np.sin(angle) + np.cos(angle)"
    expected = sm.GLM.from_formula(formula, rows, family=sm.families.Poisson()).fit().fittedvalues
    model = TASK.model("glm", {})
    made = model.predict(model.fit(examples(), 0), examples().query("primary"))
    np.testing.assert_allclose(made["expected_count"], expected, rtol=1e-3)


@pytest.mark.parametrize(
    ("kind", "settings"), [("negbin", {}), ("boosted", {}), ("count_lstm", {"epochs": 3})]
)
def test_our_models_follow_a_boom_and_a_drought_that_training_never_saw(kind, settings):
    model = TASK.model(kind, settings | {"context": False})
    state = model.fit(model.visible(examples()), 0)
    rows = model.visible(blind(examples().query("primary").tail(52)))
    boom, drought = (
        model.predict(state, rows.assign(**dict.fromkeys(COUNTS, level)))["expected_count"]
        for level in (200.0, 0.0)
    )
    assert 130 < boom.mean() < 300
    assert 0 < drought.min() <= drought.max() < 0.5
    # The simulated market all but shuts at the end of August.
    summer = rows["week_ending"].dt.isocalendar()["week"] == 35
    assert boom[summer].item() < 0.7 * boom.median()


def asked(rows, config=None):
    return TASK.requested(TASK.request(rows, config or small_market().config, "test"), None)


def test_a_request_gives_the_markets_own_examples_whatever_the_model_was_trained_to():
    market = small_market()
    own = TASK.examples(market, None).query("open").reset_index(drop=True)
    rows = request_rows(TASK, market, own)
    assert len(rows) < len(market.tables["offerings"]) / 3
    pd.testing.assert_frame_equal(asked(rows, market.cut("2023-01-06").config), own)


def test_a_request_covers_up_to_its_last_deal_unless_it_says_more():
    rows = pd.DataFrame({"date": ["2024-01-02", "2024-02-07"], "cik": ["1", "2"]})
    assert set(asked(rows)["as_of"]) == {pd.Timestamp("2024-02-02")}
    later = asked(rows.assign(offerings_through="2024-02-17"))
    assert list(later["week_ending"]) == list(pd.date_range("2024-02-23", periods=4, freq="7D"))
    for through in ("soon", "9999-12-31", ["2024-02-09", "2024-02-16"]):
        with pytest.raises(InputError, match="offerings_through must be one date"):
            asked(rows.assign(offerings_through=through))


@pytest.mark.parametrize(("days_ago", "stale"), [(0, False), (15, True)])
def test_a_stale_market_is_named(days_ago, stale):
    last = pd.Timestamp.now().normalize() - pd.Timedelta(days=days_ago)
    rows = pd.DataFrame({"date": [last - pd.Timedelta(weeks=9), last], "cik": ["1", "2"]})
    assert (
        list(
            TASK.remarks(asked(rows), pd.Timestamp.now().normalize()).str.startswith("stale market")
        )
        == [stale] * 4
    )
