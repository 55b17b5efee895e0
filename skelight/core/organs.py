"""Labels that a file already has, as organs: -1 is ground, 0 stem, and 1 and up a leaf."""

import numpy as np

from skelight.core.labels import Label
from skelight.errors import SkelightError

GROUND, STEM, LEAF = -1, 0, 1
_WORDS = {
    **dict.fromkeys(("ground", "soil", "pot"), GROUND),
    **dict.fromkeys(("stem", "wood", "petiole", "branch"), STEM),
    **dict.fromkeys(("leaf", "leaves"), LEAF),
}


def columns_of(request: str | None) -> list[str]:
    """The column to read for a request such as `organ` or `class:soil=0,stem=1`, if any."""
    if request is None:
        return []
    _meanings(request)
    return [request.partition(":")[0].strip()]


def organs_of(values: np.ndarray, request: str) -> np.ndarray:
    """(N,) the organs that a column's `values` (N,) stand for.

    A value is a word such as `stem`, or a number as above, unless the request gives it a meaning.
    """
    meanings = _meanings(request)
    distinct, rows = np.unique(values, return_inverse=True)
    organs = []
    for value in distinct.tolist():
        is_whole = not isinstance(value, str) and float(value).is_integer()
        word = str(int(value)) if is_whole else str(value).strip().lower()
        least = LEAF if meanings else GROUND
        organ = meanings.get(
            word, _WORDS.get(word, int(value) if is_whole and value >= least else None)
        )
        if organ is None:
            (column,) = columns_of(request)
            raise SkelightError(
                f"the column {column} has the unknown label {value!r}. Known are stem, leaf and "
                "ground, or 0 for stem, 1 and up for a leaf and -1 for ground; name others as in "
                f"--labels {column}:stem={word}"
            )
        organs.append(organ)
    return np.array(organs)[rows]


def labels_of(organs: np.ndarray) -> np.ndarray:
    """(N,) each organ's `Label`."""
    return np.where(organs == GROUND, Label.GROUND, np.minimum(organs, LEAF)).astype(np.uint8)


def _meanings(request: str) -> dict[str, int]:
    pairs = [pair.partition("=") for pair in request.partition(":")[2].lower().split(",") if pair]
    for word, _, value in pairs:
        if word.strip() not in _WORDS or not value.strip():
            raise SkelightError(
                f"in the labels {request}, expected stem=VALUE, leaf=VALUE or ground=VALUE"
            )
    return {value.strip(): _WORDS[word.strip()] for word, _, value in pairs}
