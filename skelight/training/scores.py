"""Reading a run's scores. Nothing here imports Lightning."""

import csv
from collections.abc import Iterable
from pathlib import Path

from skelight.errors import error_context, unreadable_as

_MOST_HEADLINES = 12


def read_table(path: Path) -> list[dict[str, str]]:
    """The rows of one of a run's CSV files."""
    with (
        error_context(path),
        unreadable_as("a table"),
        path.open(newline="", encoding="utf-8-sig") as file,
    ):
        return list(csv.DictReader(file))


def last_scores(run: Path, split: str = "test") -> dict[str, float]:
    """The latest value of each of a split's scores in `metrics.csv`, without its `<split>/`."""
    return {
        key.removeprefix(f"{split}/"): round(float(value), 5)
        for row in read_table(run / "metrics.csv")
        for key, value in row.items()
        if key.startswith(f"{split}/") and value
    }


def headlines(names: Iterable[str]) -> list[str]:
    """At most a dozen of these scores' names, with `loss` first.

    Those of one category (`f1/chair`) are left out. If too many remain, so are the variants of
    another score (`mpjpe_mm_Head`).
    """
    chosen = {name for name in names if "/" not in name}
    if len(chosen) > _MOST_HEADLINES:
        chosen -= {name for name in chosen for other in chosen if name.startswith(f"{other}_")}
    return sorted(chosen, key=lambda name: (name != "loss", name))[:_MOST_HEADLINES]
