"""How chances and flags are scored."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from ipocast.core.metric import Metric, Terms
from ipocast.core.model import Array, Frame
from ipocast.evaluation.calibration import log_loss
from ipocast.evaluation.metrics import mean, ratio, skill
from ipocast.underperformance.beliefs import CHANCE, MARGINS, flags
from ipocast.underperformance.ippf import DEFAULT_RISK, RISKS, beta, f_beta
from ipocast.underperformance.labels import BELOW


def flag_term(risk: float) -> str:
    return f"flag_{risk:.1f}"


FLAG = flag_term(DEFAULT_RISK)
# Where all flag nearly everything, errors are tiny, and a lead of a few deals would count.
LEAST_LEAD = 0.005


def terms(beliefs: Frame, truth: Frame) -> Frame:
    chance, fell = beliefs[CHANCE].to_numpy(), truth[BELOW].to_numpy()
    found = dict(zip(map(flag_term, RISKS), flags(beliefs).T, strict=True))
    found |= {
        "chance": chance,
        "fell": fell,
        "right": found[FLAG] == fell,
        "log_loss": log_loss(fell, chance),
        "brier": (chance - fell) ** 2,
        "brier_rate": (truth["ref_rate"].to_numpy() - fell) ** 2,
        "month": truth["dated"].to_numpy().astype("datetime64[M]").astype(int),
    }
    return pd.DataFrame(found, truth.index)


def _by_chance(terms: Terms) -> tuple[Array, Array]:
    """How many deals fell, and how many did not, at each distinct chance from the highest."""
    _, place = np.unique(-terms["chance"], return_inverse=True)
    return np.bincount(place, terms["fell"]), np.bincount(place, 1 - terms["fell"])


def roc_auc(terms: Terms) -> float:
    """As scikit-learn's, at a tenth of the cost, which a bootstrap pays thousands of times."""
    fell, held = _by_chance(terms)
    return ratio(float(held @ (fell.cumsum() - fell / 2)), fell.sum() * held.sum())


def average_precision(terms: Terms) -> float:
    fell, held = _by_chance(terms)
    return ratio(float(fell @ (fell.cumsum() / (fell + held).cumsum())), fell.sum())


def precision(terms: Terms, risk: float = DEFAULT_RISK) -> float:
    flagged = terms[flag_term(risk)]
    return ratio(float(flagged @ terms["fell"]), flagged.sum())


def recall(terms: Terms, risk: float = DEFAULT_RISK) -> float:
    return ratio(float(terms[flag_term(risk)] @ terms["fell"]), terms["fell"].sum())


def f_score(terms: Terms, risk: float = DEFAULT_RISK) -> float:
    flagged, fell = terms[flag_term(risk)], terms["fell"]
    return float(f_beta(flagged @ fell, flagged.sum(), fell.sum(), risk))


def deputies(terms: Mapping[str, Frame], selected: str) -> dict[str, str]:
    """Each level's best model, where it leads the selected one by more than a standard error.

    The best of many models often does that by luck, so each half of the period must show it too.
    """
    found, month = {}, terms[selected]["month"]
    early = month <= month.median()
    for risk, margin in zip(RISKS, MARGINS, strict=True):
        scored = {model: _f_by_month(frame, risk)[0] for model, frame in terms.items()}
        best = max(scored, key=scored.__getitem__)
        periods = early | ~early, early, ~early
        if all(_leads(terms[best][rows], terms[selected][rows], risk) for rows in periods):
            found[margin] = best
    return found


def _leads(first: Frame, second: Frame, risk: float) -> bool:
    (own, own_errors), (other, other_errors) = _f_by_month(first, risk), _f_by_month(second, risk)
    gaps = own_errors - other_errors
    return len(gaps) > 1 and own - other > max(np.sqrt(len(gaps) * gaps.var(ddof=1)), LEAST_LEAD)


def _f_by_month(terms: Frame, risk: float) -> tuple[float, Array]:
    """F-beta, and each month's part in its error: it is a ratio, so by the delta method."""
    flagged, fell, weight = terms[flag_term(risk)], terms["fell"], beta(risk) ** 2
    month = pd.factorize(terms["month"])[0]
    top = np.bincount(month, (1 + weight) * flagged * fell)
    bottom = np.bincount(month, weight * fell + flagged)
    size = bottom.sum() or 1.0
    score = float(top.sum() / size)
    return score, (top - score * bottom) / size


METRICS = (
    mean("log_loss", "Log loss", "log_loss", headline=True),
    Metric("roc_auc", "ROC AUC", roc_auc, "higher", headline=True),
    skill("brier_skill", "Brier skill", ("brier", "brier_rate"), headline=True),
    Metric("f1", "F1", f_score, "higher", headline=True),
    Metric("average_precision", "Average precision", average_precision, "higher"),
    mean("brier", "Brier score", "brier"),
    mean("accuracy", "Accuracy", "right", "higher"),
    Metric("precision", "Precision", precision, "higher"),
    Metric("recall", "Recall", recall, "higher"),
    mean("flag_rate", "Share flagged", FLAG, None),
    *(
        Metric(f"f_beta_r{r:.1f}", f"F-beta at risk {r:.1f}", partial(f_score, risk=r), "higher")
        for r in RISKS
    ),
)
