"""Skeletons that another method saved, scored by the same callbacks as ours."""

from pathlib import Path

import numpy as np

from skelight.batch import Batch, Prediction
from skelight.errors import SkelightError, error_context, unreadable_as
from skelight.skeleton import Skeleton

from .base import ShapeModule


class SavedSkeletons(ShapeModule):
    """Answers each shape with a skeleton from disk. Run `test` or `validate`.

    The skeletons must be in the frame and units of the data set's own files.

    Args:
        path: an `.npz` file with `ids` (S,), `nodes` (S, M, 3) and optionally `radii` (S, M); or
            a folder of skelight's JSON skeletons, one at `<id>.json` for each shape.
    """

    def __init__(self, path: str) -> None:
        super().__init__()
        self.save_hyperparameters()
        self.path = Path(path).expanduser()
        self.archive = None if self.path.is_dir() else _read_archive(self.path)

    def answer(self, single: Batch, scored: bool) -> Prediction:
        shape = single.shapes[0]
        if self.archive is None:
            saved = Skeleton.load(self.path / f"{shape.id}.json")
        elif shape.id in self.archive:
            saved = self.archive[shape.id]
        else:
            raise SkelightError(
                f"{self.path} has no skeleton for the shape {shape.id}. "
                f"Its ids look like {next(iter(self.archive))}"
            )
        balls = shape.frame.normalise(saved.balls)
        return Prediction(shape, Skeleton(balls[:, :3], balls[:, 3], saved.edges, saved.faces))


def _read_archive(path: Path) -> dict[str, Skeleton]:
    with error_context(path), unreadable_as("an archive of ids, nodes and radii"):
        with np.load(path) as arrays:
            ids, nodes = arrays["ids"].astype(str).tolist(), arrays["nodes"].astype(float)
            radii = (
                arrays["radii"].astype(float) if "radii" in arrays else np.zeros(nodes.shape[:2])
            )
        if nodes.shape[::2] != (len(ids), 3) or radii.shape != nodes.shape[:2] or not nodes.size:
            raise SkelightError(
                f"{len(ids)} ids need nodes ({len(ids)}, M, 3) and radii ({len(ids)}, M), "
                f"not {nodes.shape} and {radii.shape}"
            )
        if len(set(ids)) < len(ids):
            raise SkelightError("it lists an id twice")
        if not (np.isfinite(nodes).all() and np.isfinite(radii).all()):
            raise SkelightError("its nodes and radii must be finite")
        return {name: Skeleton(*rows) for name, *rows in zip(ids, nodes, radii, strict=True)}
