"""Errors and confidences on each kind of generated scan: `SCRIPT DATA SPLIT COUNT [WEIGHTS]`.

It also fits the confidences' constants by maximum likelihood, which is for the split `val`.
"""

import sys
from itertools import pairwise

import numpy as np
from scipy.optimize import minimize
from skelight.datamodules import GeneratedBodies
from timing import header, row

from skelight.bodies import joints as tree
from skelight.bodies.confidence import CLOSE, error_of
from skelight.synthetic.people.body_scans import CONDITIONS
from skelight.weights import load_weights

BINS = 0, 0.3, 0.5, 0.7, 0.9, 0.97, 1


def measure(data: GeneratedBodies, split: str, weights: str) -> dict[str, np.ndarray]:
    """For each joint of each scan: the condition, its error and confidence, and if it is close."""
    loaded, rows = load_weights(weights), []
    for item in data.find()[split]:
        scan = data.load(item)
        found = loaded.model.estimate(scan.cloud, loaded.preprocessing)
        errors = np.linalg.norm(found.skeleton.nodes - scan.joints, axis=1)
        is_close = errors < CLOSE * tree.height(scan.joints)
        conditions, confidences = [item.category] * tree.JOINTS, found.body.confidences
        rows.append([conditions, 1000 * errors, confidences, is_close, found.unseen])
    names = "condition", "mm", "confidence", "is_close", "is_unseen"
    return {name: np.array(own) for name, own in zip(names, zip(*rows, strict=True), strict=True)}


def report(joints: dict[str, np.ndarray]) -> None:
    confidence, is_close = joints["confidence"], joints["is_close"]
    header("condition", "scans", "mean mm", "median mm", "mean confidence", "truly within 5 cm")
    for condition in CONDITIONS:
        own = joints["condition"][:, 0] == condition
        means = joints["mm"][own].mean(axis=1)
        shares = (f"{values[own].mean():.1%}" for values in (confidence, is_close))
        row(condition, own.sum(), f"{means.mean():.1f}", f"{np.median(means):.1f}", *shares)
    header("confidence", "joints", "its mean", "truly within 5 cm")
    for low, high in pairwise(BINS):
        if (own := (confidence > low) & (confidence <= high)).any():
            shares = (f"{values[own].mean():.1%}" for values in (confidence, is_close))
            row(f"{low} to {high}", own.sum(), *shares)

    is_unseen = joints["is_unseen"]
    row(
        "not seen", is_unseen.sum(), *(f"{v[is_unseen].mean():.1%}" for v in (confidence, is_close))
    )

    def cross_entropy(constants: np.ndarray) -> float:
        seen, unseen, shape = np.abs(constants)
        scaled = np.where(is_unseen, unseen, seen) * CLOSE / error_of(confidence)
        far = np.exp(-(scaled**shape)).clip(1e-6, 1 - 1e-6)
        return -np.log(np.where(is_close, 1 - far, far)).mean()

    best = np.abs(minimize(cross_entropy, [1, 1, 1.4], method="Nelder-Mead").x)
    print("\nBest: error_ratio x {:.2f}, unseen_error_ratio x {:.2f}, shape {:.2f}".format(*best))


if __name__ == "__main__":
    folder, chosen, count = sys.argv[1], sys.argv[2], len(CONDITIONS) * int(sys.argv[3])
    bodies = GeneratedBodies(f"{folder}/cmu_mocap", val=count, test=count, conditions=CONDITIONS)
    report(measure(bodies, chosen, sys.argv[4] if len(sys.argv) > 4 else "human"))
