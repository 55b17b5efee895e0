"""The public result types, whose methods lead to the layers that measure, draw and write."""

from html import escape
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from skelight.core.cloud import Cloud
from skelight.editing.edits import EditableSkeleton
from skelight.export import write, write_rig
from skelight.io.skeleton_json import read_skeleton
from skelight.measurements.curves import Measurements
from skelight.measurements.forest_inventory import Inventory
from skelight.rigging.rig import ClipFiles, RigData
from skelight.viz.page import page


class Rig(RigData):
    """The bones of a human skeleton, or of the frames of one person, ready to save.

    `RigData` explains the arguments and the attributes.
    """

    def save(self, path: str | PathLike[str], cloud: Cloud | None = None) -> None:
        """Write `.bvh`, or `.glb` with `cloud` skinned: the one that the first frame came from."""
        write_rig(self, Path(path), cloud)


class Skeleton(EditableSkeleton):
    """The result of `extract`: spheres joined by edges and triangles, in the input's frame.

    `SkeletonData` lists the fields, and `EditableSkeleton` the methods that correct it.
    """

    def measure(self, diameter_at: float | None = None) -> Measurements:
        """A curve skeleton's tables: `.summary`, `.branches`, `.cylinders` and `.leaves`."""
        return Measurements(self, diameter_at)

    def inventory(self, diameter_at: float | None = None) -> Inventory:
        """The tables of a skeleton of trees: `.trees`, `.plot`, `.taper` and `.classes`."""
        return Inventory(self, diameter_at)

    def rig(
        self,
        bones: str = "mixamo",
        motion: ClipFiles | None = None,
        fps: float | None = None,
    ) -> Rig:
        """A human skeleton's bones, to `.save` as GLB or BVH. `RigData` explains the arguments."""
        return Rig(self, bones, motion, fps)

    def save(
        self,
        path: str | PathLike[str],
        cloud: Cloud | None = None,
        up: str | None = None,
        suffix: str | None = None,
    ) -> None:
        """Write the format that `suffix` names; by default, the ending of the file's name.

        A picture or a page also shows `cloud`, `up` upwards. A human skeleton's GLB skins it.
        """
        write(self, Path(path), cloud, up or self.up or "z", suffix)

    def to_pyg(self) -> Any:
        """A `torch_geometric.data.Data` with `pos`, `radius`, `edge_index` both ways, and `face`.

        Positions stay float64, since float32 would lose half a metre at map coordinates.
        """
        import torch

        from skelight.runtime.pyg import Data

        return Data(
            pos=torch.tensor(self.nodes),
            radius=torch.tensor(self.radii),
            edge_index=torch.tensor(np.vstack([self.edges, self.edges[:, ::-1]]).T).contiguous(),
            face=torch.tensor(self.faces.T).contiguous() if len(self.faces) else None,
        )

    def _repr_html_(self) -> str:
        """How a notebook shows it."""
        source = escape(page(self, None, self.up or "z"))
        style = "width: 100%; height: 560px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{source}"></iframe>'

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a skeleton's JSON file."""
        return read_skeleton(Path(path), cls)
