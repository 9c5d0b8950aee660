"""Saving a market as a folder."""

from pathlib import Path

import yaml

from ipocast.core.files import FORMAT, replacing
from ipocast.market.config import CONFIG_FILE
from ipocast.market.market import Market
from ipocast.market.schemas import SET_ASIDE_FILE, TABLES


def write_market(market: Market, path: Path | str) -> None:
    """Save a market as a folder of Parquet files. The same market gives the same bytes."""
    folder = Path(path)
    frames = {f"{name}.parquet": market.tables.get(name) for name in TABLES}
    frames[SET_ASIDE_FILE] = market.set_aside if len(market.set_aside) else None
    for name, frame in frames.items():
        if frame is None:
            (folder / name).unlink(missing_ok=True)
        else:
            with replacing(folder / name) as draft:
                frame.to_parquet(draft, index=False)
    settings = {"format": FORMAT} | market.config.model_dump(exclude_defaults=True)
    with replacing(folder / CONFIG_FILE) as draft:
        draft.write_bytes(yaml.safe_dump(settings, sort_keys=False, allow_unicode=True).encode())
