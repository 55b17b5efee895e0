"""The Point Cloud Library's PCD, in all three encodings. pypcd4 refuses version .5."""

import re
import struct
from pathlib import Path

import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.io.arrays import from_fields
from skelight.io.columns import ColumnRequest
from skelight.io.limits import LONGEST_HEADER, mapped, require_plausible, require_rows

_MOST_COMPRESSION = 90  # LZF turns 3 bytes into at most 264


def read_pcd(path: Path, request: ColumnRequest) -> Cloud:
    """The finite points of a cloud, which may be organised as an image."""
    data = mapped(path)
    end = re.compile(rb"^DATA[ \t]+(\w+)[ \t]*\r?\n", re.MULTILINE).search(data, 0, LONGEST_HEADER)
    if end is None:
        raise SkelightError("it has no complete PCD header")
    lines = str(data[: end.start()], "utf-8-sig", "replace").splitlines()
    header = {words[0]: words[1:] for words in map(str.split, lines) if words}
    count, body, encoding = int(header["POINTS"][0]), data[end.end() :], end[1].decode()
    if count == 0:
        raise SkelightError("there are no points")
    names = [f"_{i}" if name == "_" else name for i, name in enumerate(header["FIELDS"])]
    shapes = [(int(repeats),) for repeats in header.get("COUNT", ["1"] * len(names))]
    if encoding == "ascii":
        require_plausible("points", count, len(body))
        rows = [line for line in str(body, "ascii").splitlines() if line.strip()]
        require_rows("points", count, len(rows))
        fields = list(zip(names, "d" * len(names), shapes, strict=True))
        return from_fields(np.loadtxt(rows, fields, ndmin=1), request)
    types = [f"<{t.lower()}{size}" for t, size in zip(header["TYPE"], header["SIZE"], strict=True)]
    record = np.dtype(list(zip(names, types, shapes, strict=True)))
    if encoding == "binary":
        require_rows("points", count, len(body) // record.itemsize)
        return from_fields(np.frombuffer(body, record, count), request)
    if encoding == "binary_compressed":
        return from_fields(_decompress(body, record, count), request)
    raise SkelightError(f"unknown encoding {encoding!r}")


def _decompress(body: memoryview, record: np.dtype, count: int) -> np.ndarray:
    """The block holds each field's values together, so it is one record of long fields."""
    import lzf

    packed, unpacked = struct.unpack_from("<II", body)
    require_rows("compressed bytes", packed, len(body) - 8)
    require_rows("points", count, min(unpacked, _MOST_COMPRESSION * packed) // record.itemsize)
    columns = [
        (name, record[name].base, (count, *record[name].shape)) for name in record.names or ()
    ]
    return np.frombuffer(
        lzf.decompress(bytes(body[8 : 8 + packed]), count * record.itemsize), columns, 1
    )
