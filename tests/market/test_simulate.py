from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pandas.testing import assert_frame_equal

from ipocast.core.errors import InputError
from ipocast.market.months import first_months
from ipocast.market.reader import read_market
from ipocast.market.schemas import AUDIO, PROSPECTUS, TABLES
from ipocast.market.simulate import END, simulate
from ipocast.market.writer import write_market

market = cache(simulate)
LULLS = [1, 34, 35, 36, 52, 53]


@cache
def labelled(signal):
    months = first_months(market(signal=signal))
    last = pd.DataFrame(months.close).ffill(axis=1).iloc[:, -1]
    rows = months.listings.assign(
        first_day=months.close[:, 0] - 1,
        week_one=np.log(months.close[:, 4] / months.open[:, 0]),
        rest=np.log(last / months.close[:, 4]),
        below=(last < 1).astype(int),
        new_high=pd.DataFrame(months.high[:, 5:]).max(axis=1) > months.high[:, :5].max(axis=1),
        revision=lambda rows: rows["offer_price"] / (rows["range_low"] + 1) - 1,
        profitable=lambda rows: (rows["net_margin"] > 0).astype(int),
    )
    return rows[(rows["screened_out"] == "") & (rows["unlabelled"] == "")]


@cache
def weeks(mood):
    tables = market(mood=mood).tables
    played = tables["chart"].merge(tables["tracks"][["track_id", "valence"]])
    valence = played.groupby(pd.Grouper(key="date", freq="W-FRI")).apply(
        lambda week: np.average(week["valence"], weights=week["streams"])
    )
    count = tables["offerings"].resample("W-FRI", on="date").size()
    count = count.reindex(valence.index, fill_value=0)
    return pd.DataFrame(
        {
            "next": count.shift(-1),
            "lull": count.index.shift(1).isocalendar()["week"].isin(LULLS).to_numpy(float),
            "last": np.log1p(count),
            "level": np.log1p(count.rolling(13).mean()),
            "valence": (valence - valence.mean()) / valence.std(),
        }
    ).dropna()


def test_a_seed_gives_one_market_with_every_table():
    first, again = market(years=2).tables, simulate(years=2).tables
    assert set(first) == set(TABLES)
    for name, table in first.items():
        assert_frame_equal(table, again[name])
        assert not table.equals(market(1, years=2).tables[name])
    assert first["ipos"][[*PROSPECTUS, "sector"]].notna().any().all()
    assert first["tracks"][list(AUDIO)].notna().all().all()


def test_it_survives_a_folder(tmp_path):
    demo = market(years=2)
    write_market(demo, tmp_path)
    read = read_market(tmp_path)
    assert read.set_aside.empty
    assert read.config == demo.config
    assert (read.config.name, read.config.simulated) == ("demo", True)
    for name, table in demo.tables.items():
        assert_frame_equal(read.tables[name], table)


def test_nothing_is_published_after_the_end():
    demo = market(years=2)
    assert demo.through == END
    for name, table in demo.cut(END).tables.items():
        assert name == "tracks" or len(table) == len(demo.tables[name])


def test_the_only_faults_are_the_intended_ones():
    listings = first_months(market()).listings
    assert set(listings["unlabelled"].str.replace(r" on .*", "", regex=True)) == {
        "",
        "no bars",
        "bars stop",
        "month unfinished",
    }
    assert listings["screened_out"].nunique() == 4  # kept, SPAC, fund, penny
    assert set(listings["price_scale"]) == {0.5, 1, 10}


@pytest.mark.parametrize("seed", range(3))
def test_even_a_tiny_market_ends_with_something_to_forecast(seed):
    demo = simulate(seed, years=1, scale=0.01, mood=5)
    open_ = first_months(demo).listings.query(
        "screened_out == '' and unlabelled == 'month unfinished'"
    )
    assert (open_["days_seen"] > 5).sum() >= 3
    assert (open_["days_seen"] < 5).any()
    assert (demo.tables["upcoming"]["expected_date"] > END).sum() >= 3


def test_prices_look_like_a_real_market():
    rows = labelled(1)
    assert 620 < len(rows) < 780
    assert 0.05 < rows["first_day"].median() < rows["first_day"].mean() < 0.25
    assert rows["first_day"].max() > 1
    assert 0.25 < rows["below"].mean() < 0.4
    assert 0.42 < rows["new_high"].mean() < 0.6


def test_counts_have_lulls_and_m2_contracts():
    usual, lull = weeks(1).groupby("lull")["next"].mean()
    assert lull < usual / 3
    m2 = market().tables["m2"].set_index("date")["value"]
    assert m2["2021-03-01"] < m2["2023-10-01"] < m2["2022-03-01"]


def test_scale_multiplies_deals_and_chart_rows():
    usual, triple = market(years=2).tables, simulate(years=2, scale=3).tables
    for name in ("ipos", "offerings", "chart"):
        assert len(triple[name]) / len(usual[name]) == pytest.approx(3, rel=0.2)
    with pytest.raises(InputError):
        simulate(scale=0)


@pytest.mark.parametrize("signal", [0, 1])
def test_momentum_is_found_as_planted(signal):
    fit = smf.ols("rest ~ week_one", labelled(signal)).fit(cov_type="HC3")
    assert fit.bse["week_one"] < 0.1
    assert abs(fit.params["week_one"] - 0.5 * signal) < 2.5 * fit.bse["week_one"]


@pytest.mark.parametrize("signal", [0, 1])
def test_pricing_and_profit_move_the_chance_of_a_loss_only_if_planted(signal):
    t = smf.logit("below ~ revision + profitable", labelled(signal)).fit(disp=0).tvalues[1:]
    assert (t < -3.5).all() if signal else (t.abs() < 2.5).all()


@pytest.mark.parametrize("mood", [0, 1])
def test_mood_moves_next_weeks_count_only_if_planted(mood):
    fit = smf.poisson("next ~ lull + last + level + valence", weeks(mood)).fit(
        disp=0, cov_type="HC0"
    )
    assert fit.tvalues["valence"] > 8 if mood else abs(fit.tvalues["valence"]) < 2.5


@pytest.mark.parametrize("mood", [0, 1])
def test_eighty_test_weeks_show_whether_mood_helps(mood):
    train, test = weeks(mood)[:-80], weeks(mood)[-80:]
    losses = []
    for formula in ("next ~ lull + last + level", "next ~ lull + last + level + valence"):
        mean = smf.poisson(formula, train).fit(disp=0).predict(test)
        losses.append(mean - test["next"] * np.log(mean))
    gain = losses[0] - losses[1]
    assert (gain.mean() / gain.sem() > 2) == bool(mood)


def test_past_counts_cannot_stand_in_for_mood():
    assert smf.ols("valence ~ last + level", weeks(1)).fit().rsquared < 0.03


def test_the_planted_sizes_change_no_other_draw():
    usual = market().tables
    for name, table in market(signal=0).tables.items():
        assert table.equals(usual[name]) == (name != "bars")
    calm = market(mood=0).tables
    assert_frame_equal(calm["chart"], usual["chart"])
    shared = set(calm["bars"]["ticker"]) & set(usual["bars"]["ticker"])
    assert len(shared) > 500
    assert_frame_equal(
        *(t["bars"][t["bars"]["ticker"].isin(shared)].reset_index(drop=True) for t in (calm, usual))
    )
