import json

import pandas as pd
import pytest

from ipocast.market.config import read_config
from ipocast.sources.collectors import nasdaq
from ipocast.sources.folder import update_table
from ipocast.sources.http import ServiceError
from ipocast.sources.kinds import security_type
from tests.sources.collectors.folders import contents, failures, table
from tests.sources.collectors.services import DAY, Reply, as_json


def edited(change):
    def reply(true):
        body = json.loads(true.body)
        change(body["data"])
        return as_json(body)

    return reply


def test_deals_arrive_as_they_were_priced(run, services, folder):
    assert run() == []
    columns = ["ticker", "listing_date", "offer_price", "offer_shares", "offer_value"]
    true = services.tables["ipos"].query("listing_date >= '2025-08-01'").reset_index(drop=True)
    ipos = table(folder, "ipos")
    pd.testing.assert_frame_equal(ipos[columns], true[columns])
    assert (ipos["security_type"] == true["security_type"]).mean() > 0.9
    assert table(folder, "offerings")["cik"].nunique() == len(true)
    config = read_config(folder)
    assert (config.simulated, str(config.offerings_through)) == (True, "2025-11-14")


def test_snapshots_keep_a_range_that_the_calendar_drops(run, services, folder):
    true = services.tables["ipos"].query("security_type == 'operating'").iloc[-1]
    end, services.now = services.now, true["listing_date"] - DAY / 2
    run()
    assert true["ticker"] not in set(table(folder, "ipos")["ticker"])
    services.now = end
    run()
    assert table(folder, "upcoming")["seen"].nunique() == 2
    ipos = table(folder, "ipos").set_index("ticker")
    ends = ["range_low", "range_high"]
    assert list(ipos.loc[true["ticker"], ends]) == list(true[ends])
    assert ipos.iloc[0][ends].isna().all()


def test_a_day_is_not_counted_until_it_is_over(run, services, folder):
    day = services.tables["ipos"]["listing_date"].max()
    services.now = day + DAY / 2
    run()
    assert table(folder, "ipos")["listing_date"].max() == day
    assert table(folder, "offerings")["date"].max() < day
    assert read_config(folder).offerings_through == (day - DAY).date()


def test_a_later_since_leaves_no_gap_in_the_counts(run, services, folder):
    end, services.now = services.now, pd.Timestamp("2025-08-20 23:00")
    run()
    services.now = end
    assert run(since="2025-11-10") == []
    true = services.tables["offerings"].query("date >= '2025-08-01'")
    assert list(table(folder, "offerings")["date"]) == list(true["date"])


@pytest.mark.parametrize(
    "fault",
    [
        Reply(b"<html>Service unavailable</html>"),
        lambda true: Reply(true.body, cut=True),
        as_json({"data": None, "status": {"rCode": 200}}),
        as_json({"data": None, "status": {"rCode": 400}}),
        edited(lambda data: data.update(priced={"rows": None}, filed={"rows": None})),
        edited(lambda data: data.update(month=1)),
        edited(lambda data: data["priced"]["rows"][0].pop("pricedDate")),
    ],
)
def test_a_bad_reply_is_not_a_month(alone, services, fault):
    def request(run):
        with run.client(nasdaq.service(run)) as client:
            nasdaq.request_month(run, client, pd.Period("2025-09"))

    services.fail("2025-09", fault)
    with pytest.raises(ServiceError, match="Nasdaq"):
        alone(request)


def test_a_failed_month_is_unknown_and_not_zero(run, services, folder):
    services.fail("2025-09", Reply(status=503), times=3)
    assert failures(run()) == {("deals", "2025-09"), ("offerings", "this fetch")}
    assert table(folder, "offerings") is None
    assert read_config(folder).offerings_through is None
    assert run() == []
    assert 9 in set(table(folder, "offerings")["date"].dt.month)


def test_a_refusal_harms_nothing(run, services, folder):
    run()
    before = contents(folder)
    services.fail("nasdaq", Reply(b"Access Denied", 403))
    assert "Nasdaq: HTTP 403" in {gap.why for gap in run()}
    assert contents(folder) == before


def test_half_a_snapshot_is_not_kept(run, services, folder):
    services.fail("2025-12", Reply(status=500))
    assert failures(run()) == {("deals", "2025-12")}
    assert table(folder, "upcoming") is None
    assert table(folder, "offerings") is not None


def test_a_deal_that_cannot_be_listed_is_counted_and_named(run, services, folder):
    def spoil(data):
        data["priced"]["rows"][0].update(proposedSharePrice=None, sharesOffered="")
        data["priced"]["rows"][1].update(proposedSharePrice="14 .00\t")
        twin = {**data["priced"]["rows"][1], "dealID": "7-7", "companyName": "Twin"}
        data["priced"]["rows"].append(twin)

    services.fail("2025-11", edited(spoil))
    gaps = run(since="2025-11-01")
    assert [(gap.table, gap.failed) for gap in gaps] == [("ipos", False)] * 2
    ipos = table(folder, "ipos")
    assert len(ipos) == len(table(folder, "offerings")) - 2
    assert not ipos["company"].isin([gap.what for gap in gaps]).any()


def test_the_owners_corrections_stand(run, folder):
    run()
    ipos = table(folder, "ipos")
    mended = ipos[:1].assign(security_type="direct", offer_price=77.0)
    mended["listing_date"] -= DAY
    update_table(folder, "ipos", mended, replace=lambda rows: rows["ticker"] == ipos["ticker"][0])
    before = contents(folder)
    assert [gap.what for gap in run()] == [ipos["ticker"][0]]
    assert contents(folder) == before


def test_spacs_and_funds_are_told_from_companies():
    deals = pd.DataFrame(
        [
            ("AAAAU", "Renamed Robots", "NYSE", 10, 5e6, "spac"),
            ("BBB", "Renamed Rockets", "NYSE", 10, 3e7, "spac"),
            ("CCC", "Example Bancorp", "NYSE", 10, 3e7, "operating"),
            ("DDD", "Small Widgets", "NYSE", 10, 2e6, "operating"),
            ("EEE", "Example Income Fund", "NYSE", 10, 3e7, "fund"),
            ("FFF", "Example Shares", "NYSE Arca", 25, 1e6, "fund"),
            ("GGG", "Example Insured Mun Tr", "NYSE", 15, 1e7, "fund"),
            ("HHH", "High Yield Seeds", "NYSE", 17, 1e7, "operating"),
            (None, None, None, None, None, "operating"),
        ],
        columns=["ticker", "company", "exchange", "offer_price", "offer_shares", "expected"],
    )
    assert list(security_type(deals)) == list(deals["expected"])


def test_recorded_calendars(run, services, folder, samples):
    services.now = pd.Timestamp("2024-07-01 09:00")
    for month in ("2024-06", "2024-07"):
        recorded = samples / f"services/nasdaq_ipo_calendar_{month}.json"
        services.fail(month, Reply(recorded.read_bytes()))
    assert run(since="2024-06-01") == []
    assert table(folder, "ipos")["security_type"].value_counts().to_dict() == {
        "operating": 12,
        "spac": 7,
    }
    assert len(table(folder, "offerings")) == 19
    upcoming = table(folder, "upcoming")
    assert (len(upcoming), upcoming["range_low"].count()) == (5, 4)
    assert (upcoming["range_low"] < upcoming["range_high"]).sum() == 3
