"""Opens a user's file, tells what kind it is, and turns a text file's bytes into text."""

import io
import lzma
import re
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from gaexp.errors import UserError

UTF_8 = "utf-8-sig"  # with or without a byte-order mark

# A file's first bytes say more than its name: instruments often save plain text as .xls.
_SIGNATURES = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1\x15",
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh\d1AY&SY",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "lz4": rb"\x04\x22\x4d\x18",
    "xz": rb"\xfd7zXZ",
}


def kind_of(content: bytes) -> str:
    """'text', 'workbook', 'parquet', or the name of a compression method."""
    return next((kind for kind, start in _SIGNATURES.items() if re.match(start, content)), "text")


def read_bytes(path: str) -> bytes:
    """A local file's content, decompressed if it is compressed."""
    try:
        content = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise UserError(
            f"Cannot open {path}: {error.strerror}. Give a local file's path."
        ) from None
    kind = kind_of(content)
    if kind in ("text", "workbook", "parquet"):
        return content
    try:
        if kind == "xz":  # the one common method that Arrow lacks
            return lzma.decompress(content)
        return pa.input_stream(pa.py_buffer(content), compression=kind).read()
    except (OSError, lzma.LZMAError) as error:
        raise UserError(f"{path} is a damaged {kind} file ({error}). Copy it again.") from None


def decode(content: bytes, encodings: list[str]) -> str:
    """The text in the first of the encodings that fits, with every line end as \\n."""
    for encoding in encodings:
        try:
            with suppress(UnicodeError):
                return io.TextIOWrapper(io.BytesIO(content), encoding).read()
        except LookupError:
            raise UserError(
                f"problem.encoding={encoding} is unknown. Try cp1252 or utf-16."
            ) from None
    raise UserError(
        f"This is not {' or '.join(each.removesuffix('-sig') for each in encodings)} text, a "
        "workbook or a Parquet file. Save it as UTF-8 CSV or as .xlsx, or set problem.encoding, "
        "such as cp1252 or utf-16 for a file from Windows."
    )
