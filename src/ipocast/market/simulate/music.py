"""A simulated daily song chart, whose taste for happy songs is drawn afresh each week."""

import numpy as np
import pandas as pd

from ipocast.market.simulate.draws import Floats

RANKS = 40
LIFE_DAYS = 180


def tables(
    rng: np.random.Generator, start: pd.Timestamp, end: pd.Timestamp, scale: float
) -> dict[str, pd.DataFrame]:
    """`chart` and `tracks`, from a Saturday to a Friday."""
    days = pd.date_range(start, end)
    ranks = max(round(RANKS * scale), 5)
    # Each day, the newest `rivals` tracks compete for the chart.
    rivals = 3 * ranks
    rivalry = (np.arange(len(days)) * rivals // LIFE_DAYS)[:, None] + np.arange(rivals)
    tracks = _tracks(rng, int(rivalry.max()) + 1)

    # No week's taste depends on another's, so past IPO counts say nothing of it.
    taste = rng.standard_normal(len(days) // 7).repeat(7)[:, None]
    log_streams = (
        rng.normal(0, 0.3, len(tracks))[rivalry]
        + np.linspace(-0.8, 0, rivals)
        + 0.7 * taste * (tracks["valence"].to_numpy()[rivalry] - 0.5)
        + rng.normal(0, 0.1, rivalry.shape)
        + 0.1 * (days.day_of_week == 4)[:, None]
    )
    top = np.argsort(-log_streams, axis=1)[:, :ranks]
    chart = pd.DataFrame(
        {
            "date": days.repeat(ranks),
            "rank": np.tile(np.arange(1, ranks + 1), len(days)),
            "track_id": tracks["track_id"].array[np.take_along_axis(rivalry, top, 1).ravel()],
            "streams": (1.5e6 * np.exp(np.take_along_axis(log_streams, top, 1))).round().ravel(),
        }
    )
    return {"chart": chart, "tracks": tracks[rng.random(len(tracks)) > 0.01]}


def weekly_valence(chart: pd.DataFrame, tracks: pd.DataFrame) -> pd.Series:
    """Each week's stream-weighted valence in standard deviations, indexed by its Friday."""
    played = chart.merge(tracks[["track_id", "valence"]]).set_index("date")
    sums = played.assign(valence=played["valence"] * played["streams"])[["valence", "streams"]]
    weeks = sums.resample("W-FRI").sum()
    valence = weeks["valence"] / weeks["streams"]
    return (valence - valence.mean()) / valence.std()


def _tracks(rng: np.random.Generator, count: int) -> pd.DataFrame:
    def beta(a: float, b: float) -> Floats:
        return rng.beta(a, b, count)

    valence, energy = beta(2, 2), beta(6, 3.5)
    has_lyrics = np.where(rng.random(count) < 0.65, 1, np.nan)
    return pd.DataFrame(
        {
            "track_id": [f"simulated-{number:06}" for number in range(count)],
            "danceability": beta(7, 3.2),
            "energy": energy,
            "key": rng.integers(12, size=count),
            "loudness": -2 - 12 * (1 - energy) * rng.lognormal(0, 0.25, count),
            "mode": rng.binomial(1, 0.57, count),
            "speechiness": 0.02 + beta(0.9, 8),
            "acousticness": beta(0.6, 1.9),
            "instrumentalness": beta(0.05, 4),
            "liveness": beta(1.8, 8.5),
            "valence": valence,
            "tempo": 60 + 150 * beta(2.5, 3.5),
            "lyric_valence": has_lyrics * (0.1 * valence + 0.9 * beta(25, 16)),
            "lyric_arousal": has_lyrics * beta(40, 45),
        }
    ).round(4)
