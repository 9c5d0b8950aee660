"""Local stand-ins for Nasdaq, EDGAR, FRED, Tiingo and Yahoo, serving a simulated market.

with FakeServices(simulate(years=2)) as services:
    env = os.environ | services.env(tmp_path / "cache")
    subprocess.run(["ipocast", "fetch", folder, "--since", str(services.since)], env=env)
"""

import gzip
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pandas as pd

TIINGO_KEY, FRED_KEY = "tiingo-test-key", "fred-test-key"
THROTTLED = b"<html><title>SEC.gov | Request Rate Threshold Exceeded</title></html>"
NO_SUCH_FILE = b"<?xml version='1.0'?><Error><Code>AccessDenied</Code></Error>"
SERVICES = ("nasdaq", "edgar", "fred", "fred_api", "tiingo", "yahoo")
SERIES = {"M2SL": "m2", "VIXCLS": "vix", "NASDAQCOM": "index"}
PRICES = ["open", "high", "low", "close"]
FRED_PAGE = 200
DAY = pd.Timedelta(days=1)


@dataclass(frozen=True)
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    cut: bool = False  # hang up halfway through the body


def as_json(value, status=200):
    return Reply(json.dumps(value).encode(), status)


class Server:
    """Answers on loopback with `answer`, unless `fail` has set something else up."""

    def __init__(self):
        self.requests = []
        self.faults = []

    def answer(self, path, query, headers):
        return Reply(b"ok")

    def fail(self, part: str, reply: Reply | Callable[[Reply], Reply], times: int = 10**6):
        """Give `reply`, or a function of the true reply, where the address holds `part`."""
        self.faults.append([part, reply, times])

    def asked(self, part=""):
        return [address for address in self.requests if part in address]

    def _reply(self, address, headers):
        self.requests.append(address)
        parts = urlsplit(address)
        reply = self.answer(parts.path, dict(parse_qsl(parts.query)), headers)
        for fault in self.faults:
            part, instead, times = fault
            if part in address and times:
                fault[2] -= 1
                return instead(reply) if callable(instead) else instead
        return reply

    def __enter__(self):
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                reply = owner._reply(self.path, self.headers)
                self.send_response(reply.status)
                for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.body[: len(reply.body) // 2 if reply.cut else None])

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class FakeServices(Server):
    """Serves what of `market` is public at `now` in New York: by default, its last evening."""

    def __init__(self, market):
        super().__init__()
        self.tables = dict(market.tables)
        self.now = market.through + pd.Timedelta(hours=23)
        ipos = self.tables["ipos"]
        self.since = ipos["listing_date"].min().date()
        bars = self.tables["bars"].merge(ipos[["ticker", "price_scale"]])
        scale = bars.pop("price_scale")
        bars = bars.assign(
            **bars[PRICES].div(scale, axis=0).round(4), volume=bars["volume"] * scale
        )
        # By ticker: bars as they traded, and a split's date and new shares for each old one.
        self.bars = dict(list(bars.groupby("ticker")))
        self.splits = {
            row.ticker: (row.listing_date + 63 * DAY, 1 / row.price_scale)
            for row in ipos[ipos["price_scale"] != 1].itertuples()
        }

    def env(self, cache):
        """The environment that points every collector here."""
        return {
            **{f"IPOCAST_{name.upper()}_URL": f"{self.url}/{name}" for name in SERVICES},
            "IPOCAST_SIMULATED_NOW": self.now.isoformat(),
            "IPOCAST_CACHE": str(cache),
            "IPOCAST_CONTACT": "Test test@example.com",
            "TIINGO_API_KEY": TIINGO_KEY,
            "FRED_API_KEY": "",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }

    def answer(self, path, query, headers):
        _, service, *rest = path.split("/")
        return getattr(self, f"_{service}")(rest, query, headers)

    def _nasdaq(self, path, query, headers):
        if "Mozilla" not in headers["User-Agent"]:
            return Reply(b"<html>Access Denied</html>", 403)
        month = pd.Period(query["date"], "M")
        ipos, upcoming, filings = (self.tables[name] for name in ("ipos", "upcoming", "filings"))

        def during(dates):
            return dates.between(month.start_time, month.end_time)

        def table(rows):
            return {"headers": {} if rows else None, "rows": rows or None}

        def deal(row, price, **more):
            return {
                "dealID": f"{int(row.ticker, 36)}-1",
                "proposedTickerSymbol": row.ticker,
                "companyName": row.company,
                "proposedExchange": row.exchange,
                "proposedSharePrice": price,
                "sharesOffered": f"{row.offer_shares:,.0f}",
                "dollarValueOfSharesOffered": f"${getattr(row, 'offer_value', 1e6):,.2f}",
                **{name: f"{day.month}/{day:%d/%Y}" for name, day in more.items()},
            }

        listed = ipos[during(ipos["listing_date"]) & (ipos["listing_date"] <= self.now)]
        due = upcoming[(upcoming["seen"] <= self.now) & (upcoming["expected_date"] > self.now)]
        due = due[during(due["expected_date"])].drop_duplicates("ticker", keep="last")
        filed = filings[during(filings["date"]) & (filings["date"] <= self.now)]
        priced = [
            deal(row, f"{row.offer_price:.2f}", pricedDate=row.listing_date)
            for row in listed[::-1].itertuples()
        ]
        expected = [
            deal(
                row,
                f"{row.range_low:.2f}-{row.range_high:.2f}",
                expectedPriceDate=row.expected_date,
            )
            for row in due.itertuples()
        ]
        data = {
            "priced": table(priced),
            "upcoming": {"upcomingTable": table(expected)},
            "filed": table([{"dealID": f"{cik}-0"} for cik in filed["cik"]]),
            "withdrawn": table([]),
            "month": month.month,
            "year": month.year,
            "totalResults": 8,
        }
        return as_json({"data": data, "message": None, "status": {"rCode": 200}})

    def _edgar(self, path, query, headers):
        if "@" not in headers["User-Agent"]:
            return Reply(THROTTLED, 403)
        quarter = pd.Period(f"{path[-3]}Q{path[-2][-1]}")
        last = min(quarter.end_time, self.now - pd.Timedelta(hours=22))
        if last < quarter.start_time + DAY:
            return Reply(gzip.compress(NO_SUCH_FILE), 403)
        filings = self.tables["filings"]
        rows = filings[filings["date"].between(quarter.start_time, last)][["date", "cik", "form"]]
        others = [(day, "1", "8-K") for day in pd.bdate_range(quarter.start_time, last)]
        lines = ["Description: Simulated", "", "CIK|Company Name|Form Type|Date Filed|Filename"]
        lines += ["-" * 80] + [
            f"{cik}|SIMULATED CAFÉ {cik}|{form}|{day:%Y-%m-%d}|edgar/data/{cik}/0-0-0.txt"
            for day, cik, form in [*rows.itertuples(index=False), *others]
        ]
        return Reply(gzip.compress("\n".join([*lines, ""]).encode("latin-1")))

    def _series(self, name, start):
        rows = self.tables[SERIES[name]]
        rows = rows[rows["date"].between(start, self.now)].set_index("date")["value"]
        return rows if name == "M2SL" else rows.asfreq("B")  # holidays are blank

    def _fred(self, path, query, headers):
        rows = self._series(query["id"], query["cosd"]).rename(query["id"])
        return Reply(rows.rename_axis("observation_date").to_csv().encode())

    def _fred_api(self, path, query, headers):
        if query.get("api_key") != FRED_KEY:
            return as_json({"error_code": 400, "error_message": f"Bad key {query}"}, 400)
        rows = self._series(query["series_id"], query["observation_start"])
        page = [
            {"date": f"{day:%Y-%m-%d}", "value": "." if pd.isna(value) else str(value)}
            for day, value in rows.iloc[int(query["offset"]) :].head(FRED_PAGE).items()
        ]
        return as_json({"count": len(rows), "observations": page})

    def _traded(self, ticker):
        """The bars so far, with a later one on the day of a split, and each day's `split`."""
        bars = self.bars[ticker].set_index("date")[[*PRICES, "volume"]].assign(split=1.0)
        day, ratio = self.splits.get(ticker, (self.now + DAY, 1))
        bars = bars.reindex(bars.index.union([day]), method="ffill")
        bars.loc[day, "split"] = ratio
        bars.loc[day:, PRICES] /= ratio
        bars.loc[day:, "volume"] *= ratio
        return bars[bars.index <= self.now]

    def _tiingo(self, path, query, headers):
        if headers["Authorization"] != f"Token {TIINGO_KEY}":
            return as_json({"detail": "Invalid token."}, 403)
        if (ticker := path[-2]) not in self.bars:
            return as_json({"detail": f"Error: Ticker '{ticker}' not found"}, 404)
        bars = self._traded(ticker).loc[query["startDate"] : query["endDate"]]
        bars = bars.assign(date=bars.index.strftime("%Y-%m-%dT00:00:00.000Z"), adjClose=1.0)
        return as_json(bars.rename(columns={"split": "splitFactor"}).to_dict("records"))

    def _yahoo(self, path, query, headers):
        if "chart" not in path:
            return Reply(b"crumb")
        if (ticker := path[-1]) not in self.bars:
            error = {"code": "Not Found", "description": "No data found, symbol may be delisted"}
            return as_json({"chart": {"result": None, "error": error}}, 404)
        bars = self._traded(ticker)
        later = bars["split"].prod() / bars["split"].cumprod()
        prices = bars[PRICES].div(later, axis=0).astype("float32").astype(float)
        opens = (bars.index + pd.Timedelta(hours=9.5)).tz_localize("America/New_York")
        bars = bars.assign(**prices, volume=bars["volume"] * later, at=opens.as_unit("s").asi8)
        bars = bars[bars["at"] >= int(query.get("period1", 0))]
        splits = {
            str(at): {"date": at, "numerator": split * 10, "denominator": 10}
            for at, split in zip(bars["at"], bars["split"], strict=True)
            if split != 1
        }
        result = {
            "meta": {
                "currency": "USD",
                "symbol": ticker,
                "instrumentType": "EQUITY",
                "exchangeTimezoneName": "America/New_York",
                "priceHint": 2,
                "validRanges": ["1d", "max"],
            },
            "timestamp": bars["at"].tolist(),
            "indicators": {
                "quote": [bars[[*PRICES, "volume"]].to_dict("list")],
                "adjclose": [{"adjclose": (bars["close"] * 0.9).tolist()}],
            },
            **({"events": {"splits": splits}} if splits else {}),
        }
        return as_json({"chart": {"result": [result], "error": None}})
