"""Errors and confidences on each kind of generated scan: `SCRIPT DATA SPLIT COUNT [WEIGHTS]`.

It also fits `HumanSettings.error_ratio` by maximum likelihood, which is for the split `val`.
"""

import sys
from itertools import pairwise

import numpy as np
from scipy.optimize import minimize_scalar
from skelight.datamodules import GeneratedBodies
from timing import header, row

from skelight.bodies import joints as tree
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
        is_close = errors < loaded.model.settings.close_distance * tree.height(scan.joints)
        rows.append(
            [[item.category] * tree.JOINTS, 1000 * errors, found.body.confidences, is_close]
        )
    names = "condition", "mm", "confidence", "is_close"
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

    def cross_entropy(factor: float) -> float:
        far = ((1 - confidence) ** factor).clip(1e-6, 1 - 1e-6)
        return -np.log(np.where(is_close, 1 - far, far)).mean()

    factor = minimize_scalar(cross_entropy, bounds=(0.2, 5)).x
    print(f"\nThe best error_ratio is {factor:.2f} times the weights' own.")


if __name__ == "__main__":
    folder, chosen, count = sys.argv[1], sys.argv[2], len(CONDITIONS) * int(sys.argv[3])
    bodies = GeneratedBodies(f"{folder}/cmu_mocap", val=count, test=count, conditions=CONDITIONS)
    report(measure(bodies, chosen, sys.argv[4] if len(sys.argv) > 4 else "human"))
