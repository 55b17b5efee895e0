"""The models of many trees as one curve skeleton."""

from dataclasses import asdict

import numpy as np

from skelight.core.leaves import Canopies
from skelight.core.stand import BREAST_HEIGHT, Stand, upright_axes
from skelight.core.survey import Survey
from skelight.forest.plot import PointLabels
from skelight.forest.settings import ForestSettings
from skelight.forest.terrain import Terrain
from skelight.forest.tree import TreeModel
from skelight.skeleton import Skeleton

_MOSTLY = 0.5


def assemble(
    trees: list[TreeModel],
    terrain: Terrain,
    area: float,
    ground: int,
    up: str,
    labels: PointLabels | None = None,
) -> Skeleton:
    """One skeleton, whose objects are the `trees`, from the one with the most points down.

    The trees are in a frame with Z up, and the result has `up` up. The scanned ground has that
    `area`, and `ground` points. The terrain's grid runs along X and Y.
    """
    order = np.argsort([-tree.point_count for tree in trees], kind="stable")
    trees, to_input = [trees[n] for n in order], np.argsort(upright_axes(up))

    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(tree, name) for tree in trees])

    sizes = [len(tree.radii) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    first_branches = np.cumsum([0, *(tree.branches[-1] + 1 for tree in trees[:-1])])
    heads, inferred = np.flatnonzero(joined("parents") >= 0), joined("seen") == 0
    edges = np.column_stack([(joined("parents") + np.repeat(roots, sizes))[heads], heads])
    survey = Survey(
        up,
        roots,
        (joined("branches") + np.repeat(first_branches, sizes))[heads],
        joined("bridged")[heads],
        np.array([tree.top[to_input] for tree in trees]),
        np.array([[tree.point_count - tree.leaf_points, tree.leaf_points, 0] for tree in trees]),
        ground,
        np.empty(0),
        canopies=Canopies(*np.transpose([tree.canopy for tree in trees])),
    )
    if labels is not None:
        objects = np.append(np.argsort(order), -1).astype(np.int32)[labels.trees]
        branches = np.where(labels.branches < 0, -1, labels.branches + first_branches[objects])
        survey.labels, survey.point_objects = labels.labels, objects
        survey.point_branches = branches.astype(np.int32)
    stand = Stand(
        terrain.levels,
        terrain.origin,
        terrain.step,
        area or None,
        np.array([tree.at_edge for tree in trees]),
        np.array([tree.crown_base for tree in trees]),
        inferred,
        joined("residuals"),
        joined("seen"),
    )
    nodes = joined("centres")[:, to_input]
    return Skeleton(nodes, joined("radii"), edges, kind="curve", survey=survey, stand=stand)


def add_metadata(
    skeleton: Skeleton,
    settings: ForestSettings,
    diameter_at: float | None,
    metres: float | None,
    crs: str | None,
) -> None:
    """Add the height of the diameters, the CRS, the settings, and any reasons for doubt.

    `metres` is the length of the scan's unit, if that is known.
    """
    assert skeleton.survey and skeleton.stand
    if diameter_at is None and metres is not None:
        diameter_at = BREAST_HEIGHT / metres
    skeleton.survey.diameter_at, skeleton.stand.crs = diameter_at, crs
    plain = {name: np.asarray(value).tolist() for name, value in asdict(settings).items()}
    chosen = {"up": skeleton.survey.up, "tree": True, "root": None, "forest": plain}
    skeleton.provenance["settings"] = chosen
    if (share := skeleton.inventory().plot[0]["inferred_share"]) > _MOSTLY:
        skeleton.warnings.append(
            f"Too few points lie on the wood, so {share:.0%} of its volume is inferred."
        )
