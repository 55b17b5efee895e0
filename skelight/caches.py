"""Where caches live, and what makes one stale."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from skelight.errors import blaming


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "skelight"


def stamp_of(file: Path) -> bytes:
    """Changes with the file. Its ctime also moves when a tool restores the old mtime."""
    with blaming(file):
        status = file.stat()
    times = repr((status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return times.encode() + os.fsencode(file.absolute())


def fingerprint_of_code(packages: Iterable[str], files: Iterable[Path] = ()) -> bytes:
    """Changes with these packages of the library, and with those of `files` that exist."""
    digest, library = hashlib.sha256(), Path(__file__).parent
    sources = [source for name in packages for source in sorted((library / name).rglob("*.py"))]
    for source in filter(Path.is_file, [*sources, *files]):
        digest.update(source.read_bytes())
    return digest.digest()
