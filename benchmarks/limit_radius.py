"""What Limit-Radius does to the parts that a trained network finds, as a table and a picture."""

import argparse
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from scipy.spatial.distance import cdist
from skelight.datamodules import GeneratedBodies
from timing import header, row

from skelight.batch import Shape
from skelight.bodies import joints as tree
from skelight.human.centroids import centroid_joints
from skelight.metrics.human import part_scores
from skelight.weights import load_weights

STRAY_METRES = 0.1  # a point is a stray this far from every true point of the part it was given
#: A body, and the probabilities (N, 38) of its points' parts.
Case = tuple[Shape, np.ndarray]


def strays(shape: Shape, labels: np.ndarray) -> np.ndarray:
    """(N,) true for the points that were given a joint's part and lie far from it."""
    is_near = cdist(shape.points, shape.points) * shape.frame.scale < STRAY_METRES
    return (labels < tree.JOINTS) & ~(is_near & (labels[:, None] == shape.parts)).any(axis=1)


def joint_errors(shape: Shape, probabilities: np.ndarray) -> np.ndarray:
    """(3, 20) in mm: of the centroid, of Limit-Radius, and of the centroid with no strays."""
    kept = ~strays(shape, probabilities.argmax(axis=1))
    joints = [
        centroid_joints(shape.points, probabilities, limit_radius=False),
        centroid_joints(shape.points, probabilities, limit_radius=True),
        centroid_joints(shape.points[kept], probabilities[kept], limit_radius=False),
    ]
    return 1000 * shape.frame.scale * np.linalg.norm(joints - shape.joints, axis=2)


def print_row(title: str, cases: list[Case]) -> None:
    labelled = [(shape, probabilities.argmax(axis=1)) for shape, probabilities in cases]
    accuracy, miou = np.mean([part_scores(own, shape.parts) for shape, own in labelled], axis=0)
    share = np.mean([strays(shape, own)[own < tree.JOINTS].mean() for shape, own in labelled])
    plain, *others = np.mean([joint_errors(*case) for case in cases], axis=(0, 2))
    gains = (f"{error:.1f} ({error / plain - 1:+.0%})" for error in others)
    row(title, f"{accuracy:.1%}", f"{miou:.3f}", f"{share:.1%}", f"{plain:.1f}", *gains)


def draw(cases: list[Case], file: Path) -> None:
    """The parts that Limit-Radius helps most, and those at four ranks of the centroid's error."""
    errors = np.concatenate([joint_errors(*case) for case in cases], axis=1)
    counts = [np.bincount(own.argmax(axis=1), minlength=tree.JOINTS) for _, own in cases]
    found = np.flatnonzero([own[: tree.JOINTS] for own in counts])
    by_gain, by_error = (
        found[np.argsort(key[found])] for key in (errors[1] - errors[0], errors[0])
    )
    shown = [*by_gain[:4], *by_error[(np.array([0.5, 0.75, 0.9, 0.97]) * len(found)).astype(int)]]
    figure = Figure(figsize=(10, 7), layout="constrained")
    for axes, index in zip(figure.subplots(2, 4).flat, shown, strict=True):
        (shape, probabilities), joint = cases[index // tree.JOINTS], index % tree.JOINTS
        own = shape.points[probabilities.argmax(axis=1) == joint]
        axes.scatter(*shape.points[:, :2].T, s=4, c="0.8")
        radii = np.linalg.norm(own - own.mean(axis=0), axis=1)
        axes.scatter(*own[:, :2].T, s=12, c=np.where(radii > 2 * radii.mean(), "C3", "C0"))
        axes.add_patch(Circle(own.mean(axis=0)[:2], 2 * radii.mean(), fill=False))
        axes.scatter(*shape.joints[joint, :2], s=70, c="k", marker="+")
        title = f"{tree.NAMES[joint]}\n{errors[0, index]:.0f} to {errors[1, index]:.0f} mm"
        axes.set(aspect="equal", title=title)
        axes.axis("off")
    figure.savefig(file, dpi=80)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", help="of a fit of paper/ensemble_seg")
    parser.add_argument("--motions", default="data/cmu_mocap")
    parser.add_argument("--banks", help="a folder in which to keep the undressed bodies")
    parser.add_argument("--bodies", type=int, default=100)
    parser.add_argument("--picture", type=Path)
    options = parser.parse_args()
    weights = load_weights(options.checkpoint)
    model = weights.model
    header("bodies", "accuracy", "mIoU", "strays", "centroid", "Limit-Radius", "no strays")
    for condition in ("clean", "dressed", "cluttered"):
        shapes = GeneratedBodies(
            options.motions,
            test=options.bodies,
            conditions=(condition,),
            banks=options.banks,
            points=weights.preprocessing.points,
            face_forward=True,
        ).shapes("test")
        answers = (model.aggregate(model.predictions(torch.from_numpy(s.points))) for s in shapes)
        cases = [(s, answer.probabilities) for s, answer in zip(shapes, answers, strict=True)]
        print_row(condition, cases)
        if options.picture and condition == "clean":
            draw(cases, options.picture)
