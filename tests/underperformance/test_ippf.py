"""Risk preferences: the paper's tables, thresholds, and who decides a flag."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from ipocast.core.metric import arrays
from ipocast.underperformance import beliefs, ippf, scores
from ipocast.underperformance.ippf import RISKS
from ipocast.underperformance.labels import BELOW

# Recall and precision in per cent, from the paper's Table 14 (one split) and 15 (ten folds).
ONE_SPLIT = {
    "DT": (78, 78),
    "BC": (78, 100),
    "RF": (67, 86),
    "Ada": (78, 78),
    "GB": (67, 86),
    "XG": (67, 75),
    "SC": (78, 88),
    "ET": (89, 89),
}
TEN_FOLDS = {
    "DT": (63, 70),
    "BC": (69, 76),
    "RF": (70, 64),
    "Ada": (78, 61),
    "GB": (67, 58),
    "XG": (68, 63),
    "SC": (63, 66),
    "ET": (74, 69),
}


def pair(models):
    return [
        pd.DataFrame({risk: {m: v[place] / 100 for m, v in models.items()} for risk in RISKS})
        for place in (1, 0)
    ]


def test_table_17():
    table = ippf.best_by_level(*pair(ONE_SPLIT))
    assert list(table["model"]) == ["ET"] * 6 + ["BC"] * 5
    assert list(table["f_beta"].round(2)) == [0.89] * 6 + [0.93, 0.96, 0.98, 0.99, 1.0]
    assert list(table["geometric_mean"].round(2)) == [0.89] * 6 + [0.88] * 5
    # The paper divides figures that it has rounded to whole per cents.
    printed = [1.0] * 6 + [1.06, 1.09, 1.11, 1.13, 1.14]
    assert list(table["robustness"]) == pytest.approx(printed, abs=0.013)


def test_table_18():
    table = ippf.best_by_level(*pair(TEN_FOLDS))
    assert list(table["model"]) == ["Ada"] * 4 + ["ET"] + ["BC"] * 6
    printed = [77.8, 77.5, 76.7, 75.1, 72.5, 72.3, 73.9, 75.0, 75.5, 75.8, 75.9]
    assert list((100 * table["f_beta"]).round(1)) == printed
    assert list(table["geometric_mean"].round(2)) == [0.69] * 4 + [0.71] + [0.72] * 6
    assert list(table["gap"]) == pytest.approx([0.17] * 4 + [0.05] + [0.07] * 6)
    printed = [1.13, 1.12, 1.11, 1.09, 1.02, 1.0, 1.03, 1.04, 1.05, 1.05, 1.05]
    assert list(table["robustness"]) == pytest.approx(printed, abs=0.011)


def test_with_the_mlp_it_takes_the_last_three_levels():
    table = ippf.best_by_level(*pair(TEN_FOLDS | {"MLP": (64, 77)}))
    assert list(table["model"].iloc[7:]) == ["BC", *["MLP"] * 3]


def test_a_useless_model_can_win_the_papers_pick_but_not_the_least_regret():
    found = ippf.picks(*pair({"good": (80, 82), "keen": (90, 60), "useless": (2, 30)}))
    assert found == {"paper": "useless", "regret": "good"}


def test_a_model_that_flags_nothing_scores_zero_and_is_never_picked():
    precision, recall = pair({"good": (80, 82), "silent": (0, np.nan)})
    assert (ippf.scores(precision, recall).loc["silent"] == 0).all()
    assert set(ippf.picks(precision, recall).values()) == {"good"}


def deals(size, seed=0):
    """True chances, and outcomes drawn from them."""
    random = np.random.default_rng(seed)
    chances = random.beta(2, 3, size).round(2)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(size) * 1000 // size, "D")
    fell = (random.random(size) < chances) * 1.0
    return chances, pd.DataFrame({BELOW: fell, "dated": days, "as_of": days, "ref_rate": 0.3})


def adjusted(chances, truth, correct=False):
    raw = beliefs.believe(chances, truth)
    return beliefs.adjust(raw, beliefs.calibrate(raw, truth, correct))


def test_thresholds_rise_with_risk_and_are_as_good_as_the_best_cut():
    chances, truth = deals(40_000)
    cuts = ippf.thresholds(chances, np.ones(len(chances)))
    assert (np.diff(cuts) > 0).all()
    precision, recall, _ = metrics.precision_recall_curve(truth[BELOW], chances)
    for risk, cut in zip(RISKS[:9], cuts, strict=False):
        weight = ippf.beta(risk) ** 2
        best = np.nanmax((1 + weight) * precision * recall / (weight * precision + recall + 1e-12))
        own = metrics.fbeta_score(truth[BELOW], chances >= cut, beta=ippf.beta(risk))
        assert own == pytest.approx(best, abs=0.005)


def test_calibration_undoes_what_balancing_the_classes_does_to_chances():
    chances, truth = deals(20_000)
    inflated = 3 * chances / (1 + 2 * chances)
    assert abs(adjusted(inflated, truth, True)[beliefs.CHANCE] - chances).max() < 0.03


def test_calibration_leaves_sound_chances_alone():
    chances, truth = deals(300)
    assert list(adjusted(chances, truth, True)[beliefs.CHANCE]) == pytest.approx(chances, abs=1e-3)


def test_risk_changes_only_the_flag_and_may_lie_between_levels():
    believed = adjusted(*deals(2000))
    made = [beliefs.forecast(believed, risk) for risk in (0.5, 0.55, 0.6)]
    assert made[0][beliefs.CHANCE].equals(made[2][beliefs.CHANCE])
    assert made[0]["avoid"].sum() > made[1]["avoid"].sum() > made[2]["avoid"].sum()


def test_scores_are_scikit_learns():
    chances, truth = deals(500)
    believed, fell = adjusted(chances, truth), truth[BELOW]
    terms, flags = arrays(scores.terms(believed, truth)), beliefs.flags(believed)
    own = {metric.name: metric.value(terms) for metric in scores.METRICS}
    brier = metrics.brier_score_loss(fell, chances)
    expected = {
        "log_loss": metrics.log_loss(fell, chances),
        "roc_auc": metrics.roc_auc_score(fell, chances),
        "average_precision": metrics.average_precision_score(fell, chances),
        "brier_skill": 1 - brier / metrics.brier_score_loss(fell, truth["ref_rate"]),
        "accuracy": metrics.accuracy_score(fell, flags[:, 5]),
        "precision": metrics.precision_score(fell, flags[:, 5]),
        "recall": metrics.recall_score(fell, flags[:, 5]),
        "f1": metrics.f1_score(fell, flags[:, 5]),
        "f_beta_r0.0": metrics.fbeta_score(fell, flags[:, 0], beta=10),
        "f_beta_r1.0": metrics.fbeta_score(fell, flags[:, 10], beta=0.1),
    }
    assert {name: own[name] for name in expected} == pytest.approx(expected)


def test_with_one_class_an_undefined_score_is_blank():
    chances, truth = deals(30)
    terms = arrays(scores.terms(adjusted(chances, truth), truth.assign(**{BELOW: 0.0})))
    assert np.isnan([scores.roc_auc(terms), scores.recall(terms)]).all()


def test_another_model_decides_only_when_it_leads_by_more_than_a_standard_error():
    chances, truth = deals(1500)
    blurred = np.random.default_rng(1).permutation(chances)
    good, poor = (scores.terms(adjusted(c, truth), truth) for c in (chances, blurred))
    assert scores.deputies({"poor": poor, "good": good}, "poor")["margin_0.5"] == "good"
    # One more right flag is a lead, and no evidence.
    lucky = good.copy()
    lucky.loc[(~good[scores.FLAG] & (good["fell"] == 1)).idxmax(), scores.FLAG] = True
    lucky.loc[(~good[scores.FLAG] & (good["fell"] == 0))[::-1].idxmax(), scores.FLAG] = True
    assert scores.f_score(arrays(lucky)) > scores.f_score(arrays(good))
    assert scores.deputies({"good": good, "lucky": lucky}, "good") == {}


def test_the_user_is_told_who_decides_and_when_nearly_every_deal_is_flagged():
    chances, truth = deals(500)
    raw = beliefs.believe(chances, truth)
    known = {
        "forest": beliefs.calibrate(raw, truth, False),
        "flag_all": beliefs.calibrate(raw.assign(**{beliefs.ALWAYS: 1.0}), truth, False),
    }
    assert beliefs.advice("forest", {}, known, 0.5) == ""
    assert "risk 0.2 flags nearly every deal" in beliefs.advice("forest", {}, known, 0.2)
    told = beliefs.advice("forest", {"margin_0.5": "flag_all"}, known, 0.5)
    assert "decided by flag_all" in told and "100%" in told
