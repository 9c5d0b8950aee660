"""Simulated issuers and their prospectuses."""

import numpy as np
import pandas as pd

from ipocast.market.schemas import PROSPECTUS
from ipocast.market.simulate.draws import Floats, heavy

# Planted in the log of the first open over the offer price.
REVISION_EFFECT = 0.8  # times the offer price's distance from the middle of its range
PROFIT_EFFECT = 0.14  # between a profit and a loss

KINDS = {"operating": 0.42, "penny": 0.1, "spac": 0.38, "fund": 0.1}
SECTORS = {"health": 0.3, "technology": 0.28, "consumer": 0.17, "industry": 0.13, "finance": 0.12}
SYLLABLES = np.array([first + last for first in "bdglmnqtvz" for last in ("ax", "ib", "oo", "ur")])
ALWAYS_STATED = ("offer_shares", "offer_value", "range_low", "range_high")


def describe(rng: np.random.Generator, planned: pd.DataFrame) -> pd.DataFrame:
    """Add the columns of `ipos`, a `cik`, and the `quality` that prices may depend on."""
    count = len(planned)
    kind = np.where(planned["certain"], "operating", _choose(rng, KINDS, count))
    shell = np.isin(kind, ["spac", "fund"])
    deals = pd.concat(
        [planned, _identities(rng, kind), _terms(rng, kind), _accounts(rng, count)], axis=1
    )
    deals["price_scale"] = np.where(shell, 1, rng.choice([1, 10, 0.5], count, p=[0.95, 0.04, 0.01]))
    deals["eps"] = (deals["roe"] * deals["offer_price"] / 5).round(2)

    revision = 2 * deals["offer_price"] / (deals["range_low"] + deals["range_high"]) - 1
    profitable = deals["net_margin"] > 0
    deals["quality"] = REVISION_EFFECT * revision + PROFIT_EFFECT * (profitable - 0.5)

    patchy = [name for name in (*PROSPECTUS, "sector") if name not in ALWAYS_STATED]
    blank = (rng.random((count, len(patchy))) < 0.07) | shell[:, None]
    deals[patchy] = deals[patchy].mask(blank)
    return deals


def _choose(rng: np.random.Generator, shares: dict[str, float], count: int) -> pd.Series:
    return pd.Series(rng.choice(list(shares), count, p=list(shares.values())), dtype="str")


def _identities(rng: np.random.Generator, kind: np.ndarray) -> pd.DataFrame:
    count = len(kind)
    letters = np.array(list("ABCDEFGHIJKLMNOPQRST"))  # no U, which marks a SPAC's units
    codes = rng.choice(len(letters) ** 5, count, replace=False)
    digits = np.stack(np.unravel_index(codes, (len(letters),) * 5), axis=1)
    ticker = pd.Series(map("".join, letters[digits]), dtype="str")
    name = pd.Series(map("".join, rng.choice(SYLLABLES, (count, 3))), dtype="str").str.title()
    form = pd.Series(kind).map({"spac": "Acquisition Corp", "fund": "Income Fund"}).fillna("Inc")
    return pd.DataFrame(
        {
            "ticker": ("Z" + ticker).mask(kind == "spac", "Z" + ticker + "U"),
            "cik": pd.Series(90_000_000 + np.arange(count)).astype("str"),
            "company": "Simulated " + name + " " + form,
            "exchange": _choose(rng, {"NASDAQ": 0.65, "NYSE": 0.35}, count),
            "security_type": pd.Series(kind, dtype="str").replace("penny", "operating"),
            "sector": _choose(rng, SECTORS, count),
        }
    )


def _terms(rng: np.random.Generator, kind: np.ndarray) -> pd.DataFrame:
    count = len(kind)
    size = rng.standard_normal(count)
    middle = np.maximum(15 * np.exp(0.25 * size + rng.normal(0, 0.25, count)), 7).round()
    revised = np.maximum((2 * middle * np.exp(0.12 * heavy(rng, count))).round() / 2, 5)
    fixed = pd.Series(kind).map({"penny": 4.0, "spac": 10.0, "fund": 20.0})
    price, middle = fixed.fillna(pd.Series(revised)), fixed.fillna(pd.Series(middle))
    width = fixed.isna().astype(float)
    shares = (np.where(kind == "penny", 9e6, 1.25e8) * np.exp(1.1 * size) / middle).round(-3)
    floated = np.clip(rng.beta(3, 7, count), 0.04, 0.9)
    owned = rng.beta(6, 2, count)
    sold_on = (rng.random(count) < 0.3) * rng.beta(2, 4, count)
    return pd.DataFrame(
        {
            "offer_price": price,
            "range_low": middle - width,
            "range_high": middle + width,
            "offer_shares": shares,
            "offer_value": price * shares,
            "secondary_shares": (shares * sold_on).round(-3),
            "issued_shares": (shares / floated).round(-3),
            "subscription_days": rng.integers(3, 11, count),
            "nominal_value": rng.choice([0.0001, 0.001, 0.01], count),
            "substantial_holders": 1 + rng.poisson(3, count),
            "ownership_before": owned.round(4),
            "ownership_after": (owned * (1 - floated)).round(4),
        }
    )


def _accounts(rng: np.random.Generator, count: int) -> pd.DataFrame:
    def lognormal(median: float, spread: float) -> Floats:
        return rng.lognormal(np.log(median), spread, count)

    gross = rng.beta(4, 4, count)
    net = np.where(rng.random(count) < 0.5, gross * rng.beta(2, 6, count), -lognormal(0.25, 1))
    roa = np.maximum(net * lognormal(0.6, 0.4), -2)
    leverage = lognormal(0.9, 0.7)
    return pd.DataFrame(
        {
            "gross_margin": gross,
            "net_margin": net,
            "roa": roa,
            "roe": roa * (1 + leverage),
            "current_ratio": lognormal(2, 0.7),
            "liabilities_to_equity": leverage,
        }
    ).round(4)
