import re

from ipocast.market.writer import write_market
from tests.support import small_market
from tests.workspace.driving import TODAY, logged

HEADINGS = [
    "The next four weeks",
    "Upcoming deals",
    "Listings in their first",
    "The live record",
    "The age of",
]


def test_the_desk_shows_everything_logs_once_and_names_stale_data(workspace, ipocast):
    for _ in range(2):
        outcome = ipocast("watch")
        assert outcome.code == 0, outcome.err
    young = ipocast("predict", "peak").table["ticker"]
    assert logged(workspace) == sorted(young)
    page = (workspace / "reports/watch.html").read_text()
    for text in (outcome.out, page):
        assert all(
            words in text for words in (*HEADINGS, *young, "simulated", "Stale data: offerings")
        )
    assert page.count("<img") == 1 + len(young)


def test_a_replay_sees_only_what_was_public_and_marks_what_is_in_sample(
    workspace, ipocast, tmp_path
):
    write_market(small_market(), tmp_path / "later")
    write_market(small_market().cut("2024-12-23"), tmp_path / "then")
    late, early = (
        ipocast("watch", "--as-of", "2024-12-23", "--market", tmp_path / m)
        for m in ("later", "then")
    )
    assert late.out == early.out
    assert "in sample" in late.out.partition("Listings in their first")[2]
    assert "stale" not in late.out.lower()
    assert logged(workspace) == []


def test_deals_without_a_price_get_scenarios_and_reasons(workspace, ipocast, tmp_path):
    write_market(small_market(), tmp_path / "later")
    outcome = ipocast("watch", "--as-of", "2025-09-05", "--market", tmp_path / "later")
    deals = outcome.out.partition("Upcoming deals")[2].partition("Listings in their first")[0]
    assert all(words in deals for words in ("If priced below", "Main reasons", "before pricing"))


def test_a_task_with_no_model_does_not_stop_the_rest(peak_workspace, ipocast):
    path = peak_workspace / "params.yaml"
    path.write_text(re.sub(r"tasks:\n- peak", "tasks: [issuance, peak]", path.read_text()))
    outcome = ipocast("watch", "--as-of", TODAY)
    assert outcome.code == 0
    assert "no issuance model is registered" in outcome.out
    assert "Chance of a new high" in outcome.out
