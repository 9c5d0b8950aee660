"""SHAP for the paper's LSTM: each feature's importance, and one forecast week by week."""

import numpy as np
import pandas as pd
import torch

from ipocast.issuance.models.lstm import LSTM
from ipocast.issuance.mood import MOODS
from ipocast.issuance.owen import shap_values
from ipocast.issuance.panel import panel_names
from ipocast.reporting.findings import Findings, Section
from ipocast.reporting.style import BLUE, ORANGE, canvas
from ipocast.training.explaining import Attribution, Attributions, spread

NAME, SHOWN = "lstm", 20
BACKGROUND, DRAWS = 50, 8


def explanations(attributions: Attributions, selected: Attribution) -> Findings | None:
    forecaster, plan = attributions.forecaster, attributions.forecaster.plan
    params = forecaster.task.params
    kept = plan.recipes if params.explain.models == "all" else plan.members(*plan.registered)
    model = plan.recipes[NAME].build(forecaster.task) if NAME in kept else None
    if not isinstance(model, LSTM):
        return None
    state, weeks = forecaster.states[NAME], attributions.background.query("primary")
    weeks = weeks[model.covers(weeks)]
    recent = weeks[weeks["holdout"]] if weeks["holdout"].any() else weeks
    sample = spread(recent, params.explain.rows)
    background, explained = (model.sequences(state, f) for f in (spread(weeks, BACKGROUND), sample))
    predict, names = model.function(state), panel_names(state["mood"])
    values = np.array([shap_values(predict, x, background, DRAWS, params.seed) for x in explained])
    sizes = pd.Series(abs(values).mean(axis=(0, 1)), names).sort_values(ascending=False)
    share = float(sizes.filter(MOODS).sum() / sizes.sum()) if sizes.any() else 0.0
    with torch.no_grad():
        base, made = float(predict(background).mean()), float(predict(explained[-1:]))
    text = (
        f"The week ending {sample['week_ending'].iloc[-1]:%Y-%m-%d}. The cells add up to its "
        f"forecast of {made:.1f} IPOs, less the average forecast of {base:.1f}."
    )
    sections = [_importance(sizes, len(sample), share), _heatmap(values[-1].T, names, text)]
    return Findings(sections, metrics={"lstm_mood_share": share})


def _importance(sizes: pd.Series, count: int, share: float) -> Section:
    shown = sizes.head(SHOWN)
    figure, axis = canvas(height=1 + 0.22 * len(shown))
    for mood, colour, label in ((False, BLUE, "counts and season"), (True, ORANGE, "mood")):
        if (places := np.flatnonzero(shown.index.isin(MOODS) == mood)).size:
            axis.barh(places, shown.iloc[places], color=colour, label=label)
    axis.set_yticks(range(len(shown)), shown.index)
    axis.set(xlabel="mean size of a week's effect, in IPOs", ylim=(len(shown) - 0.4, -0.6))
    axis.legend(loc="lower right")
    text = f"Mean absolute SHAP values over {count} forecasts and the weeks that each looks back."
    if share:
        text += (
            f" Mood has {share:.0%} of the total. That shows what the network leans on; only the "
            "ablation shows whether it should."
        )
    return Section("lstm_importance", "What moves the paper's LSTM", text, figure)


def _heatmap(values: np.ndarray, names: list[str], text: str) -> Section:
    order = np.argsort(-abs(values).sum(axis=1))[:SHOWN]
    cells, weeks = values[order], values.shape[1]
    if len(order) < len(names):
        cells = np.vstack([cells, values.sum(axis=0) - cells.sum(axis=0)])
    figure, axis = canvas(height=1.2 + 0.22 * len(cells))
    reach = max(abs(cells).max(), 1e-9)
    image = axis.imshow(cells, cmap="coolwarm", vmin=-reach, vmax=reach, aspect="auto")
    axis.set_yticks(range(len(cells)), [*(names[i] for i in order), "all others"][: len(cells)])
    axis.set_xticks(range(weeks), [str(ago) for ago in range(weeks)][::-1])
    axis.set(xlabel="weeks before the forecast")
    axis.grid(False)
    figure.colorbar(image, ax=axis, label="effect on the forecast, in IPOs", aspect=40)
    return Section("lstm_heatmap", "One LSTM forecast, week by week", text, figure)
