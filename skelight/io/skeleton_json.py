"""The skeleton's own format. docs/formats.md describes it."""

import json
from pathlib import Path

import numpy as np

from skelight.core.body import Body
from skelight.core.marks import FORMAT
from skelight.core.skeleton_data import SkeletonData
from skelight.core.stand import Stand
from skelight.core.survey import Survey
from skelight.errors import SkelightError, error_context, unreadable_as

VERSION = 1
_ARRAYS = ("nodes", "radii", "edges", "faces")
_OPTIONAL = ("unit", "warnings")
_SURVEY = (
    "up",
    "roots",
    "branches",
    "bridged",
    "tops",
    "tallies",
    "ground",
    "midribs",
    "diameter_at",
)
_SURVEY_TABLES = ("leaves", "canopies")  # optional, each an object of arrays
_EXTRAS: dict[str, tuple[type, tuple[str, ...]]] = {
    "survey": (Survey, _SURVEY),
    "body": (Body, ("up", "rotations", "confidences")),
    "stand": (Stand, tuple(Stand.__dataclass_fields__)),
}


def write_json(skeleton: SkeletonData, path: Path) -> None:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "kind": skeleton.kind,
        **{name: getattr(skeleton, name).tolist() for name in _ARRAYS},
        "names": skeleton.names,
        "provenance": skeleton.provenance,
    }
    document |= {name: value for name in _OPTIONAL if (value := getattr(skeleton, name))}
    for key, (_, fields) in _EXTRAS.items():
        if (extra := getattr(skeleton, key)) is not None:
            document[key] = {name: np.asarray(getattr(extra, name)).tolist() for name in fields}
    for name in _SURVEY_TABLES:
        if (table := getattr(skeleton.survey, name, None)) is not None:
            document["survey"][name] = {key: rows.tolist() for key, rows in vars(table).items()}
    path.write_text(json.dumps(document, allow_nan=False) + "\n")


def read_skeleton[S: SkeletonData](path: Path, result_type: type[S]) -> S:
    """Read a file of any release into that class."""
    with error_context(path), unreadable_as("a skeleton"):
        document = json.loads(path.read_bytes())
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise SkelightError(f"its format is not {FORMAT!r}")
        if document["version"] > VERSION:
            raise SkelightError(f"it has version {document['version']}; upgrade skelight")
        extras = {
            key: kind(
                **{name: document[key][name] for name in fields},
                **{name: document[key][name] for name in _SURVEY_TABLES if name in document[key]},
            )
            for key, (kind, fields) in _EXTRAS.items()
            if document.get(key)
        }
        return result_type(
            **{name: document[name] for name in (*_ARRAYS, "kind", "names")},
            provenance=document.get("provenance", {}),
            **{name: document[name] for name in _OPTIONAL if name in document},
            **extras,
        )
