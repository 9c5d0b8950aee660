"""Parquet files."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from ipocast.core.errors import InputError
from ipocast.market.sheets.content import limit, limit_unpacked
from ipocast.market.sheets.sheet import MAX_CELLS, MAX_ROWS, numbered


def read_parquet(path: Path, content: bytes) -> pd.DataFrame:
    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
        about = file.metadata
        limit(path, about.num_rows, MAX_ROWS, "rows")
        limit(path, about.num_rows * about.num_columns, MAX_CELLS, "cells")
        size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        limit_unpacked(path, size)
        limit_unpacked(path, _text_size(content, file.schema_arrow))
        table = file.read()
        table.validate(full=True)
        return numbered(table.to_pandas())
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: the Parquet file is damaged: {error}") from error


def _text_size(content: bytes, schema: pa.Schema) -> int:
    """Parquet stores a repeated text once, so its own sizes understate it."""
    names = [c.name for c in schema if str(c.type).endswith(("string", "binary"))]
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content), read_dictionary=names)
    chunks = (chunk for column in file.read(names).columns for chunk in column.chunks)
    return sum(pc.binary_length(c.dictionary).take(c.indices).sum().as_py() or 0 for c in chunks)
