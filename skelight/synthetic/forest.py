"""A generated forest plot, scanned from several positions, with its exact truth. In metres."""

from dataclasses import dataclass

import numpy as np

from skelight.core.labels import Label
from skelight.geometry.vectors import unit
from skelight.synthetic.forest_scanner import cast_rays
from skelight.synthetic.forest_trees import GeneratedTree, grow_tree, leaf_discs

_AREA_PER_TREE = 20.0  # 500 stems to the hectare
_LEAST_GAP = 1.5  # between stems, and from a stem to a scanner
_GROUND_STEP = 0.25
_RANGE_NOISE = 0.003
_SCANNERS = [(0.5, 0.5), (0.05, 0.05), (0.05, 0.95), (0.95, 0.05), (0.95, 0.95)]


@dataclass(frozen=True)
class GeneratedStand:
    """A scan of a square plot that begins at the origin. Z is up.

    Attributes:
        points: (N, 3).
        labels: (N,) a `Label` each. Shrubs are strays.
        point_trees: (N,) each point's number among the `trees`, or -1.
        side: the plot's width. Crowns reach beyond it, and are not cut.
    """

    points: np.ndarray
    labels: np.ndarray
    point_trees: np.ndarray
    trees: list[GeneratedTree]
    side: float

    @property
    def inventory(self) -> np.ndarray:
        """(T, 7) the trees' `TREE_COLUMNS`."""
        return np.array(
            [[*t.foot, t.diameter, t.height, t.volumes.sum(), t.trunk_volume] for t in self.trees]
        )


def ground_level(plan: np.ndarray, slope: float) -> np.ndarray:
    """(N,) the terrain at `plan` (N, 2): a hillside with hummocks."""
    x, y = plan.T
    return slope * x + 0.25 * np.sin(x / 2.1 + y / 3.3) + 0.08 * np.sin(y / 0.9 - x / 1.7)


def generate_stand(
    seed: int, count: int = 9, in_leaf: bool = True, slope: float = 0.2, degrees: float = 0.1
) -> GeneratedStand:
    """`count` trees of 10 to 20 m among shrubs, scanned with rays `degrees` apart.

    A seed gives the same wood with and without leaves.
    """
    rng = np.random.default_rng(seed)
    side = float(np.sqrt(_AREA_PER_TREE * count))
    scanners = side * np.array(_SCANNERS)
    plan = _scattered(rng, scanners, count, side)
    feet = np.column_stack([plan, ground_level(plan, slope)])
    trees = [grow_tree(rng, foot, rng.uniform(10, 20), n % 2 == 1) for n, foot in enumerate(feet)]
    numbered = list(enumerate(trees))
    groups = [(tree.cones, Label.WOOD, n) for n, tree in numbered]
    groups += [(tree.leaves, Label.LEAF, n) for n, tree in numbered if in_leaf]
    groups.append((_shrubs(rng, count, side, slope), Label.STRAY, -1))
    groups.append((_ground(side, slope), Label.GROUND, -1))
    shapes, labels, owners = zip(*groups, strict=True)
    cones, discs = np.vstack(shapes[:count]), np.vstack(shapes[count:])
    points, hits = [], []
    for origin in np.column_stack([scanners, ground_level(scanners, slope) + 1.6]):
        directions, ranges, hit = cast_rays(origin, np.radians(degrees), cones, discs)
        # Like a scanner's software, drop most of the crowd of points close to it.
        kept = rng.random(len(ranges)) < (ranges / 10) ** 2
        ranges = ranges[kept] + rng.normal(0, _RANGE_NOISE, kept.sum())
        points.append(origin + ranges[:, None] * directions[kept])
        hits.append(hit[kept])
    group = np.repeat(np.arange(len(shapes)), list(map(len, shapes)))[np.concatenate(hits)]
    return GeneratedStand(
        np.vstack(points), np.array(labels, np.uint8)[group], np.array(owners)[group], trees, side
    )


def _scattered(rng: np.random.Generator, taken: np.ndarray, count: int, side: float) -> np.ndarray:
    """(count, 2) places in the plot, clear of one another and of those `taken`."""
    places = taken
    while len(places) < len(taken) + count:
        place = rng.uniform(0.5, side - 0.5, 2)
        if np.linalg.norm(places - place, axis=1).min() > _LEAST_GAP or side < 4 * _LEAST_GAP:
            places = np.vstack([places, place])
    return places[len(taken) :]


def _shrubs(rng: np.random.Generator, count: int, side: float, slope: float) -> np.ndarray:
    plan, sizes = rng.uniform(0, side, (count, 2)), rng.uniform(0.15, 0.35, count)
    middles = np.column_stack([plan, ground_level(plan, slope) + 1.5 * sizes])
    offsets = sizes[:, None, None] * rng.normal(size=(count, 1000, 3))
    discs = leaf_discs(rng, (middles[:, None] + offsets).reshape(-1, 3), 1.0, 0.025)
    return discs[(abs(discs[:, :2] - side / 2) < side / 2).all(axis=1)]


def _ground(side: float, slope: float) -> np.ndarray:
    """Overlapping discs that are tangent to the terrain."""
    count = round(side / _GROUND_STEP)
    plan = (np.indices((count, count)).reshape(2, -1).T + 0.5) * side / count
    levels = ground_level(plan, slope)
    falls = [(levels - ground_level(plan + 1e-4 * axis, slope)) / 1e-4 for axis in np.eye(2)]
    normals = np.column_stack([*falls, np.ones(len(plan))])
    radii = 0.71 * side / count * np.linalg.norm(normals, axis=1)
    return np.column_stack([plan, levels, unit(normals), radii])
