"""A file's bytes and text, within the stated limits."""

import gzip
import io
import math
import zlib
from pathlib import Path

from ipocast.core.errors import InputError

MAX_BYTES = 512 * 2**20  # after decompression
# Given more code pages, the detector takes some UTF-8 for Korean, and a lone € for Baltic.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if it is gzipped."""
    try:
        limit(path, path.stat().st_size, MAX_BYTES, "bytes")
        return unpacked(path.read_bytes(), path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def unpacked(content: bytes, source: object) -> bytes:
    """A name does not say whether a file is gzipped: error pages are saved as `.gz` too."""
    if not content.startswith(b"\x1f\x8b"):
        return content
    packed, parts, size = gzip.GzipFile(fileobj=io.BytesIO(content)), [], 0
    try:
        while part := packed.read(2**22):
            limit_unpacked(source, size := size + len(part))
            parts.append(part)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{source}: the gzip file is damaged or cut short") from error
    return b"".join(parts)


def decode(content: bytes, source: object, encoding: str | None = None) -> str:
    from charset_normalizer import from_bytes

    candidates, mess = ([encoding], math.inf) if encoding else (ENCODINGS, 0.75)
    match = from_bytes(content, cp_isolation=candidates, threshold=mess).best()
    if match is None:
        raise InputError(
            f"{source}: not text in {encoding or 'Unicode or Windows-1252'}; "
            "save it as UTF-8, or set encoding in market.yaml"
        )
    return str(match)


def limit(source: object, size: int, most: int, unit: str) -> None:
    if size > most:
        raise InputError(f"{source}: too large: the limit is {most:,} {unit}")


def limit_unpacked(source: object, size: int) -> None:
    limit(source, size, MAX_BYTES, "bytes once unpacked")
