"""UTD-MHAD (Chen et al. 2015): Kinect depth frames, with that camera's own tracked joints."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy.spatial import KDTree

from skelight.core.cloud import Cloud
from skelight.errors import DatasetNotFoundError, error_context, unreadable_as
from skelight.geometry.depth import depth_points

from .bodies import BodyDataModule
from .items import Item, Loaded

_FOCAL_LENGTH = 285.63
_ON_THE_BODY = 0.1


class UTDMHAD(BodyDataModule):
    """Frames to score on.

    Args:
        root: an HDF5 file with `depth` (n, 240, 320) in millimetres, `joints` (n, 20, 3) in metres
            and Kinect's order, and `id` such as `a10_s1_t1_12`, whose second field is the subject.
        val_subjects: those that validate. The others test.
        on_body_only: leave out the tracked joints that are over 10 cm from every point.
    """

    def __init__(
        self,
        root: str = "data/utd_mhad.h5",
        val_subjects: tuple[str, ...] = ("s1",),
        on_body_only: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.root, self.val_subjects = Path(root).expanduser(), val_subjects
        self.on_body_only = on_body_only

    def find(self) -> dict[str, list[Item]]:
        if not self.root.is_file():
            obtain = "pack frames of UTD-MHAD as docs/data.md describes."
            raise DatasetNotFoundError(
                "UTD-MHAD", self.root.absolute().parent, self.root.name, obtain
            )
        with error_context(self.root), unreadable_as("HDF5"), h5py.File(self.root) as file:
            names = [name.decode() for name in file["id"]]
            items = [
                Item(n, n.split("_")[1], (self.root,), (row, self.on_body_only))
                for row, n in enumerate(names)
            ]
        return {
            "val": [item for item in items if item.category in self.val_subjects],
            "test": [item for item in items if item.category not in self.val_subjects],
        }

    def load(self, item: Item) -> Loaded:
        with unreadable_as("HDF5"), h5py.File(self.root) as file:
            depth, joints = (
                file["depth"][item.key[0]] / 1000,
                file["joints"][item.key[0]].astype(float),
            )
        points = depth_points(depth, 1 / _FOCAL_LENGTH)[0]
        if self.on_body_only:
            joints[KDTree(points).query(joints)[0] > _ON_THE_BODY] = np.nan
        return Loaded(Cloud(points), joints=joints)
