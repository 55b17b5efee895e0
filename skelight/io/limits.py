"""What a reader refuses before it allocates anything."""

from pathlib import Path

import numpy as np

from skelight.errors import SkelightError

MOST_POINTS = 200_000_000
LONGEST_HEADER = 1 << 20


def mapped(path: Path) -> memoryview:
    """A file's bytes, which are read only when they are looked at."""
    return np.memmap(path, mode="r").data


def require_plausible(name: str, promised: int, size: int) -> None:
    """Refuse a header that promises more rows than the file's `size` in bytes."""
    if promised > size:
        raise SkelightError(f"the file is cut off: it is too short for {promised} {name}")
    require_within_limit(promised, name)


def require_rows(name: str, promised: int, found: int) -> None:
    """Refuse a file that holds fewer rows than its header promises."""
    if not 0 <= promised <= found:
        raise SkelightError(
            f"the file is cut off: its header promises {promised} {name}, and it holds {found}"
        )
    require_within_limit(promised, name)


def require_within_limit(count: int, name: str = "points") -> None:
    """Refuse a count above `MOST_POINTS`."""
    if count > MOST_POINTS:
        raise SkelightError(f"it has over {MOST_POINTS:,} {name}, the limit; thin it or tile it")
