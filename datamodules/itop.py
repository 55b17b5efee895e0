"""ITOP (Haque et al. 2016): people cut out of depth images (Graph-SENet, section 2.1)."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import h5py
import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import DatasetNotFoundError, SkelightError, error_context, unreadable_as
from skelight.geometry.cleaning import euclidean_clusters, on_floor
from skelight.geometry.depth import depth_points

from .base import CloudDataModule
from .items import Item, Loaded, hold_out

_METRES_PER_PIXEL = 0.0035  # at a depth of one metre
_FLOOR_TOLERANCE = 0.03
_FLOOR_WIDTH = 1.2


@dataclass(frozen=True)
class _Camera:
    """The box that holds the person, in the camera's frame and in metres.

    `reach` is the gap that a body may have. `upright` rotates to Y up and undoes the mirroring.
    """

    low: tuple[float, float, float]
    high: tuple[float, float, float]
    reach: float
    upright: np.ndarray


_CAMERAS = {
    "side": _Camera((-0.85, -1.7, 1.85), (0.95, 1.0, 3.7), 0.12, np.diag([1, 1, -1])),
    # From above the body hides parts of itself, so its pieces lie further apart.
    "top": _Camera(
        (-0.95, -1, 0.5), (0.95, 1, 3.2), 0.3, np.array([[1, 0, 0], [0, 0, -1], [0, -1, 0]])
    ),
}


class ITOP(CloudDataModule):
    """The valid frames of one view, with their 15 joints and part labels.

    Args:
        root: the folder of the unpacked `ITOP_<view>_<split>_{depth_map,labels}.h5` files.
        view: the camera.
        stride: use every n-th valid frame.
        val_share: the share of the training people that validates.
    """

    def __init__(
        self,
        root: str = "data/itop",
        view: Literal["side", "top"] = "side",
        stride: int = 1,
        val_share: float = 0.125,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.root = Path(root).expanduser()
        self.view = view
        self.stride = stride
        self.val_share = val_share

    def find(self) -> dict[str, list[Item]]:
        train, val = hold_out(
            self._frames("train"), self.val_share, self.split_seed, lambda i: i.id.split("_")[0]
        )
        return {"train": train, "val": val, "test": self._frames("test")}

    def load(self, item: Item) -> Loaded:
        depth_file, label_file = item.files
        view, frame = _CAMERAS[self.view], item.key[0]
        (depth,) = _read(depth_file, frame, "data")
        joints, parts = _read(label_file, frame, "real_world_coordinates", "segmentation")
        seen, pixels = depth_points(depth, _METRES_PER_PIXEL)
        points = seen @ view.upright.T
        in_box = ((seen > view.low) & (seen < view.high)).all(axis=1)
        kept = np.flatnonzero(in_box & ~on_floor(points, 1, _FLOOR_TOLERANCE, _FLOOR_WIDTH))
        if not len(kept):
            raise SkelightError(f"frame {frame} of {depth_file} shows no person")
        clusters = euclidean_clusters(points[kept], view.reach)
        kept = kept[clusters == np.bincount(clusters).argmax()]
        labels = parts[pixels][kept].astype(np.int64)
        cloud = Cloud(points[kept], attributes={"labels": labels})
        return Loaded(cloud, joints=joints.astype(float) @ view.upright.T)

    def _frames(self, split: str) -> list[Item]:
        files = tuple(
            self.root / f"ITOP_{self.view}_{split}_{content}.h5"
            for content in ("depth_map", "labels")
        )
        for file in files:
            if not file.exists():
                obtain = "download it from zenodo.org/records/3932973 and run gunzip on it."
                if file.with_suffix(".h5.gz").exists():
                    obtain = f"it is there but still compressed; run gunzip {file}.gz"
                raise DatasetNotFoundError("ITOP", self.root.absolute(), file.name, obtain)
        names, valid = _read(files[1], slice(None), "id", "is_valid")
        return [
            Item(names[frame].decode(), "human", files, (int(frame),))
            for frame in np.flatnonzero(valid > 0)[:: self.stride]
        ]


def _read(path: Path, rows: object, *keys: str) -> list[np.ndarray]:
    with error_context(path), unreadable_as("ITOP's HDF5"), h5py.File(path) as file:
        return [file[key][rows] for key in keys]
