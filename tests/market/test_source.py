from ipocast.core.workspace import Workspace
from ipocast.market.source import current_market
from ipocast.pipeline.creation import params_text
from ipocast.pipeline.ingest import ingest


def test_the_checked_copy_stands_for_the_folder_only_while_it_is_unchanged(tmp_path):
    (folder := tmp_path / "market").mkdir()
    (folder / "ipos.csv").write_text("ticker,listing_date,offer_price\nA,2023-06-01,11\n")
    (tmp_path / "params.yaml").write_text(params_text(folder, "quick"))
    workspace = Workspace(tmp_path)
    assert current_market(workspace) == folder
    ingest(workspace)
    (folder / "notes.txt").write_text("no table")
    assert current_market(workspace) == workspace.raw
    (folder / "ipos.csv").write_text("ticker,listing_date,offer_price\nA,2023-06-01,12\n")
    assert current_market(workspace) == folder
