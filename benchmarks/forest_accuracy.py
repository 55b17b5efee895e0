"""Scores the forest method: `python benchmarks/forest_accuracy.py [PART...]`.

The parts are trees, plots, foliage, stability and slope. They need `data/forest`.
Every scan is extracted as by `--tree --diameter-at 1.3`.
"""

import csv
import sys
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from skelight.core.cloud import Cloud
from skelight.core.labels import Label
from skelight.core.options import ExtractOptions
from skelight.forest.method import extract_trees
from skelight.io import read
from skelight.metrics.forest import coverages, wood_iou
from skelight.skeleton import Skeleton

DATA = Path("data/forest")
TEST_SEEDS = (100, 101, 102)  # the method's settings were chosen on seeds 0 to 4


def solved(points: np.ndarray, diameter_at: float = 1.3) -> Skeleton:
    skeleton = extract_trees(Cloud(points), ExtractOptions(tree=True, diameter_at=diameter_at))
    assert skeleton is not None, "it was not taken for trees"
    return skeleton


def table(name: str) -> list[dict[str, Any]]:
    with (DATA / name).open() as file:
        return list(csv.DictReader(file))


def single_trees() -> dict[str, np.ndarray]:
    return {file.stem: read(file).points for file in sorted((DATA / "trees").iterdir())}


def form_factor(row: dict[str, Any]) -> float:
    return row["volume"] / (row["basal_area"] * row["height"])


def trees() -> None:
    scans = single_trees()
    print("tree, objects, diameter (circle fit), volume (TreeQSM), trunk (TreeQSM), form, inferred")
    for known in table("trees.csv"):
        rows = solved(scans[known["tree"]]).measure().summary
        row = rows[0]
        print(
            f"{known['tree']:17} {len(rows)}  {row['diameter']:.3f} ({known['dbh']})  "
            f"{row['volume']:.3g} ({known['treeqsm_volume']})  {row['trunk_volume']:.3g} "
            f"({known['treeqsm_trunk_volume']})  {form_factor(row):.2f}  "
            f"{row['inferred_share']:.0%}"
        )


def plots() -> None:
    for file in sorted((DATA / "plots").iterdir()):
        forms = [form_factor(row) for row in solved(read(file).points).measure().summary]
        print(f"{file.stem}: {len(forms)} trees, form factors {min(forms):.2f} to {max(forms):.2f}")


def foliage() -> None:
    cloud = read(DATA / "leaf_wood.txt", attributes=["wood"])
    is_wood = cloud.attributes["wood"] == 1
    whole, alone = solved(cloud.points, 0.05), solved(cloud.points[is_wood], 0.05)
    assert whole.survey is not None
    assert whole.survey.labels is not None
    print(
        f"wood IoU {wood_iou(np.where(is_wood, Label.WOOD, Label.LEAF), whole.survey.labels):.3f}"
    )
    for name in ("volume", "length"):
        ratio = whole.measure().summary[0][name] / alone.measure().summary[0][name]
        print(f"{name} {ratio:.2f} times that of the labelled wood alone")


def stability() -> None:
    print("change of volume: the worst of three headings, and from a random quarter of the points")
    rng = np.random.default_rng(0)
    for name, points in single_trees().items():
        turned = [Rotation.from_euler("z", a, degrees=True).apply(points) for a in (17, 45, 200)]
        variants = [points, *turned, rng.permutation(points)[: len(points) // 4]]
        volumes = np.array([solved(v).measure().summary[0]["volume"] for v in variants])
        changes = volumes / volumes[0] - 1
        print(f"{name:17} {abs(changes[1:4]).max():.1%}  {changes[4]:+.1%}")


def on_a_slope(
    rng: np.random.Generator, scans: list[np.ndarray], columns: int
) -> tuple[np.ndarray, np.ndarray]:
    """The trees in random order, 4 m apart on ground that rises 1 in 4; and each point's tree."""
    parts = []
    for place, scan in enumerate(rng.permutation(len(scans))):
        x, y = 4.0 * (place % columns), 4.0 * (place // columns)
        parts.append(scans[scan] + [x, y, x / 4])
    plan = rng.uniform(-4, [4 * columns, 4 * -(-len(scans) // columns)], (40_000, 2))
    ground = np.column_stack([plan, plan[:, 0] / 4 + rng.normal(0, 0.01, len(plan))])
    owners = np.repeat([*range(len(parts)), -1], [*map(len, parts), len(ground)])
    return np.vstack([*parts, ground]), owners


def slope() -> None:
    scans = []  # each without its own ground, and with its root at the origin
    for points in single_trees().values():
        skeleton = solved(points)
        assert skeleton.survey is not None
        scans.append(points[skeleton.survey.labels != Label.GROUND] - skeleton.nodes[0])
    for layout, columns in (("in a row", 8), ("in a grid", 3)):
        for seed in TEST_SEEDS:
            points, owners = on_a_slope(np.random.default_rng(seed), scans, columns)
            survey = solved(points).survey
            assert survey is not None and survey.point_objects is not None
            mean = coverages(owners, survey.point_objects).mean()
            print(f"{layout}: {len(survey.roots)} trees, mCov {mean:.3f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (trees, plots, foliage, stability, slope)}
    for name in sys.argv[1:] or parts:
        print(f"\n{name}")
        parts[name]()
