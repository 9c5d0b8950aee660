import gzip

import pandas as pd
import pytest

from ipocast.market.config import read_config
from ipocast.sources.collectors.filings import check_reply, collect_filings
from ipocast.sources.http import DeniedError, NotFoundError, ThrottledError
from tests.sources.collectors.folders import contents, failures, table
from tests.sources.collectors.services import NO_SUCH_FILE, THROTTLED, Reply


@pytest.mark.parametrize(
    ("status", "body", "meaning"),
    [
        (403, THROTTLED, ThrottledError),
        (403, gzip.compress(THROTTLED), ThrottledError),
        (403, b"", ThrottledError),
        (200, THROTTLED, ThrottledError),
        (403, gzip.compress(NO_SUCH_FILE), NotFoundError),
        (403, b"<html>Undeclared tool</html>", DeniedError),
    ],
)
def test_the_body_says_what_403_means(status, body, meaning):
    with pytest.raises(meaning):
        check_reply(status, body)


def test_filings_and_424b4_counts_survive_throttling(run, services, folder):
    services.fail("QTR3", Reply(THROTTLED, 403), times=2)
    assert run("filings", offerings="edgar") == []
    true = services.tables["filings"].query("date >= '2025-08-01'").reset_index(drop=True)
    pd.testing.assert_frame_equal(table(folder, "filings"), true)
    assert list(table(folder, "offerings")["cik"]) == list(true.query("form == '424B4'")["cik"])


def early_lines(true):
    lines = gzip.decompress(true.body).splitlines()
    return Reply(b"\n".join(line for line in lines if b"2025-09" not in line))


@pytest.mark.parametrize(
    "fault",
    [Reply(THROTTLED), Reply(NO_SUCH_FILE, 403), lambda true: Reply(true.body[:-20]), early_lines],
)
def test_a_failed_quarter_is_unknown_and_not_zero(alone, services, folder, fault):
    services.fail("QTR3", fault)
    assert ("filings", "2025Q3") in failures(alone(collect_filings, with_offerings=True))
    assert table(folder, "filings") is table(folder, "offerings") is None
    services.faults.clear()
    assert alone(collect_filings, with_offerings=False) == []


def test_counts_end_where_the_index_does(alone, services, folder):
    services.now = pd.Timestamp("2025-10-01 23:00")
    (gap,) = alone(collect_filings, with_offerings=True)
    assert (gap.what, gap.failed) == ("2025Q4", False)
    assert str(read_config(folder).offerings_through) == "2025-09-30"


def test_two_sources_of_offerings_are_never_mixed(run, folder):
    run()
    before = contents(folder)["offerings.csv"]
    assert failures(run("filings", offerings="edgar")) == {("offerings", "this fetch")}
    assert contents(folder)["offerings.csv"] == before


def test_the_sec_is_not_asked_anonymously(run, services):
    (gap,) = run("filings", env={"IPOCAST_CONTACT": ""})
    assert "IPOCAST_CONTACT" in gap.why
    assert services.asked("edgar") == []


def test_a_recorded_quarter_gives_the_reference_counts(alone, services, folder, samples):
    services.now = pd.Timestamp("2023-12-31 23:00")
    services.fail("2023/QTR4", Reply((samples / "edgar/2023QTR4master.gz").read_bytes()))
    alone(collect_filings, with_offerings=True, since="2023-10-01")
    weeks = table(folder, "offerings").resample("W-FRI", on="date")["cik"].nunique()
    assert list(weeks) == [9, 6, 8, 7, 8, 5, 14, 6, 8, 9, 6, 7, 3]
