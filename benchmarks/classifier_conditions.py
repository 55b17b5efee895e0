"""`classify` in any pose, on a floor and from one side: `SCRIPT DATA`.

Other code makes these floors and views than those of training, though on the same principles.
"""

import argparse
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation
from skelight.datamodules import ModelNet40
from timing import header, row

from skelight.classification import Classifier
from skelight.classifier.model import UNKNOWN
from skelight.geometry.up import to_y_up

type Change = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def any_axis(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return points @ to_y_up(rng.choice(["x", "y", "z", "-x", "-y", "-z"])).T


def any_rotation(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return points @ Rotation.random(rng=rng).as_matrix()


def on_a_floor(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A rough square, 1.2 to 3 times as wide as the shape, with a third to two thirds of all."""
    low, high = points.min(axis=0), points.max(axis=0)
    count, side = round(len(points) * rng.uniform(0.5, 2)), (high - low).max()
    floor = rng.uniform(-0.5, 0.5, (count, 3)) * side * rng.uniform(1.2, 3)
    floor[:, 1] = rng.normal(0, 0.003 * side * rng.random(), count) - (high - low)[1] / 2
    return np.vstack([points, floor + (low + high) / 2])


def from_one_side(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Hidden point removal (Katz et al. 2007), from any heading and up to 45 degrees above."""
    points = points - points.mean(axis=0)
    radius = np.linalg.norm(points, axis=1).max()
    view = Rotation.from_euler("xy", [-rng.uniform(0, 45), rng.uniform(0, 360)], degrees=True)
    rays = points - view.apply([0, 0, 3 * radius])
    lengths = np.linalg.norm(rays, axis=1, keepdims=True)
    flipped = rays * (2 * 0.1 * len(points) * radius / lengths - 1)
    visible = ConvexHull(np.vstack([flipped, np.zeros(3)]), qhull_options="QJ").vertices
    return points[visible[visible < len(points)]]


#: By name, the change to a Y-up cloud, and the up axis that `classify` is told.
CONDITIONS: dict[str, tuple[Change, str | None]] = {
    "upright": (lambda points, rng: points, "y"),
    "any-axis": (any_axis, None),
    "any-rotation": (any_rotation, None),
    "floor": (on_a_floor, None),
    "one-side": (from_one_side, None),
    "floor-told-up": (on_a_floor, "y"),
    "one-side-told-up": (from_one_side, "y"),
}


def shapes(data: Path, split: str, every: int) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each shape's name, class and points."""
    module = ModelNet40(root=str(data / "modelnet40"), val_share=0.06)
    for item in sorted(module.find()[split], key=lambda item: item.id)[::every]:
        yield item.id, item.category, module.load(item).cloud.points


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    parser.add_argument("--every", type=int, default=1, help="take every n-th shape")
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    classifier = Classifier(options.weights, device=options.device)
    header("condition", "shapes", "first answer is right", "likeliest class is right", UNKNOWN)
    for condition in options.conditions:
        (change, up), outcomes = CONDITIONS[condition], []
        for name, true, points in shapes(options.data, options.split, options.every):
            changed = change(points, np.random.default_rng(zlib.crc32(name.encode())))
            first, second = (label for label, _ in classifier(changed, up)[:2])
            outcomes.append([first == true, (second if first == UNKNOWN else first) == true])
            outcomes[-1].append(first == UNKNOWN)
        row(condition, len(outcomes), *(f"{100 * share:.1f} %" for share in np.mean(outcomes, 0)))
