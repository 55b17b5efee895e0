"""The descriptors of files that were compared before, in SQLite."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from skelight.errors import SkelightError, error_context
from skelight.io.sources import opened
from skelight.kernel.maps import MAPS
from skelight.runtime.caches import cache_folder, fingerprint_of_code, stamp_of


@dataclass(frozen=True)
class Describer:
    """From a source to its descriptor, whose size is in metres if its unit is known.

    Attributes:
        columns: those of a table that hold x, y and z.
        metres: the length of one unit of a scan whose file does not give it.
    """

    columns: str | None = None
    metres: float = 1.0

    def __call__(self, source: Any) -> np.ndarray:
        from skelight.kernel.descriptor import describe  # Numba, which a full cache does without

        with opened(source, self.columns) as cloud:
            described = describe(cloud)
        described[-1] += np.log(cloud.metres or self.metres)
        return described

    def key(self, source: Any) -> bytes | None:
        """Changes with the file, the code and the maps. A `.gltf` has none: it is several files."""
        if not isinstance(source, str | PathLike):
            return None
        if (file := Path(source)).suffix.lower() == ".gltf" or not file.is_file():
            return None
        return hashlib.sha256(_code() + repr(self).encode() + stamp_of(file)).digest()


@dataclass(frozen=True)
class DescriptorCache:
    """Descriptors by `Describer.key`. Nothing is kept under the key None."""

    database: sqlite3.Connection

    def get(self, key: bytes | None) -> np.ndarray | None:
        row = self.database.execute("select value from descriptors where key = ?", [key]).fetchone()
        return np.frombuffer(row[0]) if row else None

    def put(self, key: bytes | None, described: np.ndarray) -> None:
        if key:
            row = [key, described.tobytes()]
            self.database.execute("replace into descriptors values (?, ?)", row)


@contextmanager
def descriptor_cache() -> Iterator[DescriptorCache]:
    file = cache_folder() / "descriptors.sqlite"
    with error_context(file):
        file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(file, timeout=60, isolation_level=None)) as database:
            database.execute("pragma synchronous = off")
            database.execute("create table if not exists descriptors (key primary key, value)")
            yield DescriptorCache(database)
    except sqlite3.Error as error:
        raise SkelightError(f"{file}: {error}. It is only a cache; delete it") from error


@cache
def _code() -> bytes:
    return fingerprint_of_code([__name__]) + hashlib.sha256(MAPS.read_bytes()).digest()
