"""Runs side by side: the settings that differ, and scores with paired bootstrap intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from scipy.stats import bootstrap

from skelight.errors import SkelightError, error_context, unreadable_as
from skelight.training.scores import last_scores, read_table

CONFIDENCE = 0.95
_RESAMPLES = 2000
_KEY_COLUMNS = ("split", "category", "id")
# They say where a run was stored, and not what it did.
_BOOKKEEPING = ("name", "trainer.default_root_dir", "data.cache_dir")
ShapeKey = tuple[str, ...]


@dataclass(frozen=True)
class ScoredRun:
    """What a `fit`, `validate` or `test` left in its folder.

    Attributes:
        settings: from `config.yaml`, by the names that the command line gives them.
        scores: from `shapes.csv`, by score and then by shape.
        logged: from `metrics.csv`, which also has the figures that are no mean over shapes.
    """

    split: str
    settings: dict[str, Any]
    scores: dict[str, dict[ShapeKey, float]]
    logged: dict[str, float]

    @classmethod
    def load(cls, folder: Path) -> ScoredRun:
        with error_context(config := folder / "config.yaml"), unreadable_as("a config"):
            settings = dict(_flattened(yaml.safe_load(config.read_bytes())))
        if not (table := folder / "shapes.csv").exists():
            raise SkelightError(f"{folder} has no shapes.csv; fit, validate and test write one")
        scores: dict[str, dict[ShapeKey, float]] = {}
        with error_context(table), unreadable_as("a table of scores"):
            rows = read_table(table)
            for row in rows:
                key = tuple(row[column] for column in _KEY_COLUMNS)
                for name, text in row.items():
                    if name not in _KEY_COLUMNS and text:
                        scores.setdefault(name, {})[key] = float(text)
            split = rows[0]["split"]
        logged = last_scores(folder, split) if (folder / "metrics.csv").exists() else {}
        return cls(split, settings, scores, logged)

    @property
    def shapes(self) -> set[ShapeKey]:
        return {key for column in self.scores.values() for key in column}


@dataclass(frozen=True)
class Estimate:
    """A mean over `count` shapes, and its confidence interval, which one shape cannot give."""

    mean: float
    count: int
    interval: tuple[float, float] | None


def differing_settings(runs: Sequence[ScoredRun]) -> dict[str, list[Any]]:
    """Each run's value of every setting on which two of them disagree. An absent one is None.

    A setting that another class of model or data lacks is no disagreement; the class is one.
    """

    def disagree(a: dict[str, Any], b: dict[str, Any], name: str) -> bool:
        section = name.partition(".")[0]
        is_comparable = (name in a and name in b) or a.get(section) == b.get(section)
        return is_comparable and a.get(name) != b.get(name)

    every = [run.settings for run in runs]
    return {
        name: [settings.get(name) for settings in every]
        for name in dict.fromkeys(name for settings in every for name in settings)
        if name not in _BOOKKEEPING and any(disagree(*two, name) for two in combinations(every, 2))
    }


def estimate(values: Sequence[float]) -> Estimate | None:
    """The mean, with a percentile bootstrap interval that is the same on every call."""
    if len(values) < 2:
        return Estimate(values[0], 1, None) if values else None
    found = bootstrap(
        (np.array(values),),
        np.mean,
        n_resamples=_RESAMPLES,
        batch=200,
        confidence_level=CONFIDENCE,
        method="percentile",
        rng=0,
    )
    low, high = found.confidence_interval
    return Estimate(float(np.mean(values)), len(values), (float(low), float(high)))


def paired_difference(run: ScoredRun, reference: ScoredRun, score: str) -> Estimate | None:
    """`run` minus `reference`, shape by shape, over the shapes that both have this score for."""
    own, other = run.scores.get(score, {}), reference.scores.get(score, {})
    return estimate([own[key] - other[key] for key in sorted(own.keys() & other.keys())])


def _flattened(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and value and all(_is_class(item) for item in value):
        for item in value:  # by class, so that one more callback does not shift the others
            own = f"{name}.{item['class_path'].rpartition('.')[2]}"
            yield own, "used"
            yield from _flattened(item.get("init_args", {}), own)
    elif isinstance(value, dict):
        for key, item in value.items():
            is_implied = key in ("class_path", "init_args")
            yield from _flattened(item, name if is_implied else f"{name}.{key}".lstrip("."))
    else:
        yield name, value


def _is_class(value: Any) -> bool:
    return isinstance(value, dict) and "class_path" in value
