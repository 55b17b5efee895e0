"""Compile the numeric kernels now, so that no command has to: `python -m skelight.cli.warm_up`.

Numba compiles a kernel when it is first called, so each feature is run once on a generated scan.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import trimesh

from skelight import Cloud, classify, extract, similarity
from skelight.runtime.workers import Workers
from skelight.synthetic.example import potted_plant, stool
from skelight.synthetic.forest import generate_stand

_POINTS = 20_000
# The two ends and the radius of each part, in metres, with Z up.
_TRUNK = [((0, 0, 0.95), (0, 0, 1.35), 0.14), ((0, 0, 1.56), (0, 0, 1.62), 0.09)]
_LEFT_LIMBS = [((0.1, 0, 1.4), (0.75, 0, 1.15), 0.045), ((0.09, 0, 0.9), (0.16, 0, 0.05), 0.065)]


def _mannequin() -> Cloud:
    """A mesh of capsules that passes for a person."""
    mirror = np.array([-1, 1, 1])
    right_limbs = [(mirror * start, mirror * end, radius) for start, end, radius in _LEFT_LIMBS]
    capsules = []
    for start, end, radius in (*_TRUNK, *_LEFT_LIMBS, *right_limbs):
        span = np.subtract(end, start)
        pose = trimesh.geometry.align_vectors([0, 0, 1], span)
        pose[:3, 3] = start + span / 2
        capsules.append(trimesh.creation.capsule(np.linalg.norm(span), radius, [8, 8], pose))
    return Cloud(
        *trimesh.util.append_faces([c.vertices for c in capsules], [c.faces for c in capsules])
    )


def _stool() -> Cloud:
    return Cloud(stool().surface(np.random.default_rng(0), _POINTS).points)


def _extract(cloud: Cloud, kind: str, *suffixes: str) -> None:
    skeleton = extract(cloud, kind)
    with TemporaryDirectory() as folder:
        for suffix in suffixes:
            skeleton.save(Path(folder, f"skeleton{suffix}"), cloud)


def _curves() -> None:
    _extract(Cloud(potted_plant(np.random.default_rng(4), _POINTS)), "curve", ".summary.csv")
    _extract(_mannequin(), "curve")


def _trees() -> None:
    _extract(Cloud(generate_stand(0, count=2, degrees=0.4).points), "curve")


def _solids() -> None:
    _extract(_stool(), "medial", ".labels.ply")


def _people() -> None:
    _extract(_mannequin(), "human", ".glb")


def _classes_and_similarities() -> None:
    classify(_stool())
    similarity([_stool(), _mannequin()])


def _run(feature: Callable[[], None]) -> None:
    feature()


def warm_up(workers: Workers) -> list[str]:
    """Run every feature once, and return what went wrong."""
    finished = workers.map(_run, [_curves, _trees, _solids, _people, _classes_and_similarities])
    return [f"skelight: {feature.__name__}: {error}" for feature, error in finished if error]


if __name__ == "__main__":
    sys.exit("\n".join(warm_up(Workers())) or None)
