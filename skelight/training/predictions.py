"""The files of `predict`, which hold all that the metric callbacks need to score them again."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from skelight.batch import (
    POINT_FIELDS,
    POSITION_FIELDS,
    SHAPE_FIELDS,
    Answer,
    Classification,
    Prediction,
    Shape,
)
from skelight.errors import SkelightError, error_context, unreadable_as
from skelight.geometry.frame import Frame
from skelight.runtime.atomic import atomic_write
from skelight.skeleton import Skeleton
from skelight.training.scores import read_table

FOLDER, CLASS_TABLE = "predictions", "predictions.csv"
_POINTS = ".points.npz"
_RANKS = ("", "second_")  # the first may be `unknown`
_TRUTH = [name for name in (*POINT_FIELDS, *SHAPE_FIELDS) if name != "points"]


def save_prediction(prediction: Prediction, stem: Path, provenance: dict[str, Any]) -> None:
    """Write `<stem>.json`, a JSON file per variant, and `<stem>.points.npz`, in the input's frame.

    The archive has the `points` (N, 3) that the model saw, its per-point answers such as `labels`
    (N,), and each of the shape's truth fields as `true_<field>`.
    """
    shape, frame = prediction.shape, prediction.shape.frame
    arrays: dict[str, Any] = {"id": shape.id, "category": shape.category}
    arrays |= {"centre": frame.centre, "scale": frame.scale}
    arrays |= {"points": _placed(shape.points, frame), "variants": sorted(prediction.variants)}
    for name in _TRUTH:
        if (rows := getattr(shape, name)) is not None:
            arrays[f"true_{name}"] = _placed(rows, frame) if name in POSITION_FIELDS else rows
    for variant, skeleton in {"": prediction.skeleton, **prediction.variants}.items():
        ending = variant and f".{variant}"
        described = replace(skeleton, provenance=provenance | skeleton.provenance)
        frame.restore(described).save(f"{stem}{ending}.json")
        for name in _point_fields(skeleton):
            if (values := getattr(skeleton.survey or skeleton.body, name)) is not None:
                arrays[name + ending] = values
    with error_context(path := Path(f"{stem}{_POINTS}")), atomic_write(path) as temporary:
        np.savez(temporary, allow_pickle=False, **arrays)


def class_row(answer: Classification) -> dict[str, object]:
    """A row of `predictions.csv`: the two likeliest classes, and the data set's category."""
    row: dict[str, object] = {"id": answer.shape.id}
    for rank, (label, probability) in zip(_RANKS, answer.probabilities, strict=False):
        row |= {f"{rank}class": label, f"{rank}probability": probability}
    return row | {"category": answer.shape.category}


def load_predictions(run: str | Path) -> list[Answer]:
    """What `predict` left in a run's folder, normalised as the metric callbacks expect it."""
    if (table := Path(run, CLASS_TABLE)).exists():
        return [_classification(row) for row in read_table(table)]
    if not (files := sorted(Path(run, FOLDER).rglob(f"*{_POINTS}"))):
        raise SkelightError(f"{run} holds no predictions")
    return [_prediction(file) for file in files]


def _classification(row: dict[str, str]) -> Classification:
    shape = Shape(row["id"], row["category"], np.empty((0, 3)), Frame(np.zeros(3), 1.0))
    ranks = [rank for rank in _RANKS if row.get(f"{rank}class")]
    return Classification(shape, [(row[f"{r}class"], float(row[f"{r}probability"])) for r in ranks])


def _prediction(file: Path) -> Prediction:
    with error_context(file), unreadable_as("a prediction"), np.load(file) as archive:
        arrays, stem = dict(archive), str(file).removesuffix(_POINTS)
        frame = Frame(arrays["centre"], float(arrays["scale"]))
    known = {name: arrays[f"true_{name}"] for name in _TRUTH if f"true_{name}" in arrays}
    known["points"] = arrays["points"]
    for name in known.keys() & POSITION_FIELDS:
        known[name] = frame.normalise(known[name]).astype(np.float32)
    inverse = Frame(-frame.centre / frame.scale, 1 / frame.scale)

    def skeleton(ending: str) -> Skeleton:
        loaded = inverse.restore(Skeleton.load(f"{stem}{ending}.json"))
        for name in _point_fields(loaded):
            setattr(loaded.survey or loaded.body, name, arrays.get(name + ending))
        return loaded

    shape = Shape(str(arrays["id"]), str(arrays["category"]), frame=frame, **known)
    variants = {str(name): skeleton(f".{name}") for name in arrays["variants"]}
    return Prediction(shape, skeleton(""), variants=variants)


def _point_fields(skeleton: Skeleton) -> list[str]:
    """The names of its arrays with a row per point, which its JSON file does not keep."""
    details = skeleton.survey or skeleton.body
    names = [field.name for field in fields(details)] if details else []
    return [name for name in names if name == "labels" or name.startswith("point_")]


def _placed(rows: np.ndarray, frame: Frame) -> np.ndarray:
    """Normalised (N, 3) points or (N, 4) balls, in the input's frame."""
    return np.append(frame.centre, 0.0)[: rows.shape[1]] + frame.scale * rows.astype(float)
