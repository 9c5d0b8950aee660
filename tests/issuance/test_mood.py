import numpy as np
import pandas as pd
import pytest

from ipocast.issuance.examples import weekly_examples
from ipocast.issuance.mood import MOODS, mood_columns, weekly_mood
from ipocast.issuance.weeks import friday, week_of
from ipocast.market.schemas import AUDIO, LYRICS
from tests.support import small_market

WEEKS = week_of(pd.date_range("2024-01-05", periods=6, freq="7D"))


@pytest.fixture
def music():
    """Week 3 is missing, week 5 lacks its Friday, one day has no streams, one track no features."""
    random = np.random.default_rng(0)
    tracks = pd.DataFrame(random.random((30, 13)), columns=[*AUDIO, *LYRICS])
    tracks.loc[::4, list(LYRICS)] = np.nan
    tracks = tracks.assign(track_id=[f"t{n}" for n in range(30)]).iloc[1:]
    days = pd.date_range("2023-12-30", "2024-02-08")
    chart = pd.DataFrame(
        [
            (day, f"t{track}", float(random.integers(1, 1000)))
            for day in days[week_of(days) != WEEKS[3]]
            for track in random.choice(30, 6, replace=False)
        ],
        columns=["date", "track_id", "streams"],
    )
    chart.loc[chart["date"] == "2024-01-09", "streams"] = np.nan
    return chart, tracks


def plain_mood(chart, tracks, end):
    """The paper's formulas, one day and one measure at a time."""

    def week(last):
        return chart[chart["date"].between(last - pd.Timedelta(days=6), last)]

    days = []
    for _, day in week(end).merge(tracks, how="left").groupby("date"):
        streams = day["streams"]
        scaled = 0.1 + (streams - streams.min()) / (streams.max() - streams.min())
        day["weight"] = scaled if streams.notna().any() else 1
        for name in ("valence", *LYRICS):
            day[f"{name}_z"] = (day[name] - day[name].mean()) / day[name].std(ddof=0)
        days.append(day.assign(dissonance=abs(day["valence_z"] - day["lyric_valence_z"])))
    rows, found = pd.concat(days), {}
    for name in rows.columns.drop(["date", "track_id", "streams", "weight"]):
        known = rows.dropna(subset=name)
        mean = found[f"{name}_mean"] = np.average(known[name], weights=known["weight"])
        found[f"{name}_spread"] = np.cov(known[name], aweights=known["weight"], ddof=0) ** 0.5
        if name in ("valence_z", "lyric_valence_z") and len(last := known[known["date"] == end]):
            found[name[:-1] + "shock"] = np.average(last[name], weights=last["weight"]) - mean
    now, before = (set(week(last)["track_id"]) for last in (end, end - pd.Timedelta(weeks=1)))
    found["novelty"] = len(now - before) / len(now) if before else np.nan
    return pd.Series(found).reindex(MOODS)


@pytest.mark.parametrize("place", [0, 1, 2, 4, 5])
def test_every_mood_feature_matches_the_papers_formula(music, place):
    expected = plain_mood(*music, pd.Timestamp(friday(WEEKS)[place]))
    assert expected.isna().sum() == {0: 1, 4: 1, 5: 2}.get(place, 0)
    for weeks in (WEEKS, WEEKS[place : place + 1]):
        found = weekly_mood(*music, weeks).loc[WEEKS[place]]
        np.testing.assert_allclose(found[list(MOODS)], expected, atol=1e-6)


def test_a_gap_in_the_chart_is_blank(music):
    chart, tracks = music
    assert weekly_mood(chart, tracks, WEEKS).loc[WEEKS[3]].isna().all()
    assert weekly_mood(chart[:0], tracks[:0], WEEKS).isna().all(axis=None)


def test_a_chart_without_streams_weighs_every_track_alike(music):
    chart, tracks = music
    found = weekly_mood(chart.drop(columns="streams"), tracks, WEEKS)
    first = chart[chart["date"] <= "2024-01-05"].merge(tracks)
    assert found["tempo_mean"].iloc[0] == pytest.approx(first["tempo"].mean())


def test_the_cut_test_has_every_mood_feature_to_check_and_lags_line_up():
    rows = weekly_examples(small_market(), small_market()).query("primary")
    assert (rows[mood_columns(0)].nunique() > 100).all()
    np.testing.assert_array_equal(rows[mood_columns(9)][9:], rows[mood_columns(0)][:-9])
