"""When Limit-Radius helps: true part labels, spoiled in known ways. `SCRIPT [PICTURE.png]`."""

import sys

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from scipy.spatial import KDTree
from timing import header, row

from skelight.bodies import joints as tree
from skelight.bodies import parts
from skelight.bodies.rotations import from_vectors
from skelight.geometry.nearby import farthest_rows
from skelight.human.centroids import centroid_joints
from skelight.metrics.human import part_scores
from skelight.synthetic.people.body_bank import make_body_bank
from skelight.synthetic.people.body_scans import BodyScan, scan_of
from skelight.synthetic.people.person import Person
from skelight.synthetic.people.poses import random_pose

BODIES, POINTS = 60, 1024
SHOWN = tree.KNEES[0]


def spoiled(rng: np.random.Generator, person: Person) -> tuple[BodyScan, dict[str, np.ndarray]]:
    """A scan, and its labels (N,) with each kind of error."""
    pose = random_pose(rng, *person.t_posed(), np.empty(0))
    scan = scan_of(rng, person.posed(pose, np.zeros(2)), 0, 4 * POINTS)
    scan = scan[farthest_rows(scan.points, POINTS)]
    # A PointNet labels a point from its position and one summary of the cloud. If that summary
    # has the pose a little wrong, every point gets the part that the wrong pose has there.
    wrong = person.posed(pose @ from_vectors(rng.normal(0, 0.07, pose.shape[:2])), np.zeros(2))
    believed = scan_of(rng, wrong, 0, 4 * POINTS)
    shift = scan.points.mean(axis=0) - believed.points.mean(axis=0)
    misplaced = believed.parts[KDTree(believed.points + shift).query(scan.points)[1]]
    draws, anything = rng.random(POINTS), rng.integers(parts.PARTS, size=POINTS)
    return scan, {
        "none": scan.parts,
        "the pose misjudged": misplaced,
        "and 2 % of labels random": np.where(draws < 0.02, anything, misplaced),
        "and 5 % on the wrong side": np.where(draws < 0.05, parts.MIRRORED[misplaced], misplaced),
        "only 5 % on the wrong side": np.where(
            draws < 0.05, parts.MIRRORED[scan.parts], scan.parts
        ),
    }


def draw(scan: BodyScan, labelled: dict[str, np.ndarray], file: str) -> None:
    """One part, with its centroid and the radius beyond which its points are dropped."""
    figure = Figure(figsize=(8, 3), layout="constrained")
    names = ("none", "the pose misjudged", "and 5 % on the wrong side")
    for axes, name in zip(figure.subplots(1, len(names)), names, strict=True):
        own = scan.points[labelled[name] == SHOWN]
        centre, radii = own.mean(axis=0), np.linalg.norm(own - own.mean(axis=0), axis=1)
        axes.scatter(*scan.points[:, :2].T, s=3, c="0.8")
        axes.scatter(*own[:, :2].T, s=9, c=np.where(radii > 2 * radii.mean(), "C3", "C0"))
        axes.add_patch(Circle(centre[:2], 2 * radii.mean(), fill=False))
        axes.set(aspect="equal", title="true labels" if name == "none" else name)
        axes.axis("off")
    figure.savefig(file, dpi=90)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    bank = make_body_bank(rng, BODIES)
    cases = [spoiled(rng, Person(bank, number)) for number in range(BODIES)]
    header("errors", "accuracy", "mIoU", "centroid, mm", "Limit-Radius, mm", "gain")
    for kind in cases[0][1]:
        figures = []
        for scan, labelled in cases:
            # A part that has no point takes those nearest to its joint.
            nearness = np.exp(-np.linalg.norm(scan.points[:, None] - scan.joints, axis=2))
            scores = np.eye(parts.PARTS)[labelled[kind]]
            scores[:, : tree.JOINTS] += 0.1 * nearness
            found = [centroid_joints(scan.points, scores, limit) for limit in (False, True)]
            errors = 1000 * np.linalg.norm(found - scan.joints, axis=2).mean(axis=1)
            figures.append([*part_scores(labelled[kind], scan.parts), *errors])
        accuracy, miou, plain, limited = np.mean(figures, axis=0)
        cells = f"{plain:.1f}", f"{limited:.1f}", f"{1 - limited / plain:.1%}"
        row(kind, f"{accuracy:.1%}", f"{miou:.3f}", *cells)
    if len(sys.argv) > 1:
        draw(*max(cases, key=lambda case: np.ptp(case[0].joints[tree.KNEES, 0])), sys.argv[1])
