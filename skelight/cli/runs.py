"""`skelight runs`."""

import re
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from skelight.cli.terminal import say_columns
from skelight.errors import SkelightError
from skelight.runtime.file_names import printable
from skelight.training.comparison import (
    CONFIDENCE,
    Estimate,
    ScoredRun,
    differing_settings,
    estimate,
    paired_difference,
)
from skelight.training.scores import headlines

_ABSENT = "-"
_OWN_PATH = r"^skelight\.(lightning_modules|datamodules)\."


def run(options: Namespace) -> bool:
    names = [str(given) for given in options.runs]
    runs = [ScoredRun.load(_folder(given)) for given in options.runs]
    rows = [["", *names]]
    for name, values in differing_settings(runs).items():
        rows.append([name, *map(_setting_text, values)])
    rows += [[], ["shapes", *(f"{len(own.shapes)} {own.split}" for own in runs)]]
    if any(own.shapes != runs[0].shapes for own in runs):
        rows.append(["  shared", "", *(str(len(own.shapes & runs[0].shapes)) for own in runs[1:])])
    scores = {name for own in runs for name in (*own.scores, *own.logged) if "/" not in name}
    for score in sorted(scores) if options.all else headlines(scores):
        rows += _score_rows(score, runs)
    say_columns(rows)
    print(f"\nBrackets hold {CONFIDENCE:.0%} bootstrap intervals over shapes, not over seeds.")
    if len(runs) > 1:
        print(
            f"A difference is from {printable(names[0])}, paired over the shapes that both scored. "
            "* marks an interval without 0."
        )
    return True


def _folder(given: Path) -> Path:
    for folder in (given, "runs" / given):
        if (folder / "config.yaml").is_file():
            return folder
    raise SkelightError(f"{given} is no run: neither it nor {'runs' / given} has a config.yaml")


def _setting_text(value: object) -> str:
    """Our own classes are shown without their path, as the command line accepts them."""
    return _ABSENT if value is None else re.sub(_OWN_PATH, "", str(value))


def _score_rows(score: str, runs: list[ScoredRun]) -> Iterator[list[str]]:
    means = [score]
    for own in runs:
        if found := estimate(list(own.scores.get(score, {}).values())):
            means.append(_text(found, ".4g"))
        else:  # a figure over all shapes at once, such as an F-score
            means.append(f"{own.logged[score]:.4g}" if score in own.logged else _ABSENT)
    yield means
    differences = [paired_difference(own, runs[0], score) for own in runs[1:]]
    if any(differences):
        yield ["  difference", "", *(_difference_text(found) for found in differences)]


def _difference_text(found: Estimate | None) -> str:
    if found is None:
        return _ABSENT
    is_clear = found.interval is not None and (found.interval[0] > 0 or found.interval[1] < 0)
    return _text(found, "+.3g") + " *" * is_clear


def _text(found: Estimate, form: str) -> str:
    if found.interval is None:
        return f"{found.mean:{form}}"
    return f"{found.mean:{form}} [{found.interval[0]:{form}}, {found.interval[1]:{form}}]"
