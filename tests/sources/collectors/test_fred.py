import pandas as pd
import pytest

from ipocast.sources.collectors.fred import collect_macro, parse_csv
from ipocast.sources.folder import update_table
from tests.sources.collectors.folders import contents, failures, table
from tests.sources.collectors.services import FRED_KEY, Reply


@pytest.mark.parametrize("key", ["", FRED_KEY])
def test_series_arrive_whole_by_download_or_by_pages(alone, services, folder, key):
    assert alone(collect_macro, env={"FRED_API_KEY": key}) == []
    for name in ("m2", "vix", "index"):
        pd.testing.assert_frame_equal(table(folder, name), services.tables[name])
    assert len(services.asked("VIXCLS")) == (3 if key else 1)


def test_a_failed_page_leaves_no_part_of_a_series(alone, services, folder):
    services.fail("offset=400", Reply(status=500))
    gaps = alone(collect_macro, env={"FRED_API_KEY": FRED_KEY})
    assert failures(gaps) == {("vix", "VIXCLS"), ("index", "NASDAQCOM")}
    assert table(folder, "vix") is None


def test_a_rejected_key_is_not_repeated(alone):
    gaps = alone(collect_macro, env={"FRED_API_KEY": "mistyped"})
    assert len(failures(gaps)) == 3
    assert "mistyped" not in repr(gaps)


@pytest.mark.parametrize(
    "fault",
    [
        Reply(b"<html>\nError\n</html>\n"),
        Reply(b"observation_date,VIXCLS\n"),
        Reply(b"observation_date,VIXCLS\n2025-11-14,-1\n"),
        lambda true: Reply(true.body[:-3]),
    ],
)
def test_a_bad_reply_harms_nothing(alone, services, folder, fault):
    (folder / "vix.csv").write_bytes(good := b"date,value\n2025-11-13,15\n")
    services.fail("VIXCLS", fault)
    assert failures(alone(collect_macro)) == {("vix", "VIXCLS")}
    assert contents(folder)["vix.csv"] == good


def test_another_index_is_kept_and_a_revision_is_taken(alone, services, folder):
    update_table(folder, "index", services.tables["index"].eval("value = value / 3"))
    update_table(folder, "m2", services.tables["m2"].eval("value = value + 20"))
    before = contents(folder)["index.csv"]
    assert [gap.table for gap in alone(collect_macro)] == ["index"]
    assert contents(folder)["index.csv"] == before
    pd.testing.assert_frame_equal(table(folder, "m2"), services.tables["m2"])


def test_recorded_downloads(samples):
    m2 = parse_csv((samples / "services/fred_M2SL_old_header.csv").read_bytes(), "M2SL")
    assert list(m2["date"]) == list(pd.date_range("1959-01", "2022-12", freq="MS"))
    vix = (samples / "services/fred_VIXCLS_new_header.excerpt.csv").read_bytes()
    assert len(parse_csv(vix, "VIXCLS")) == vix.count(b".")
