"""Compile the numeric kernels now, so that no command has to: `python -m skelight.cli.warm_up`.

Numba compiles a kernel when it is first called, so each feature is run once on a generated scan.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from skelight import Cloud, classify, extract, similarity
from skelight.runtime.workers import Workers
from skelight.synthetic.example import potted_plant, stool
from skelight.synthetic.forest import generate_stand
from skelight.synthetic.people.mannequin import mannequin

_POINTS = 20_000


def _stool() -> Cloud:
    return Cloud(stool().surface(np.random.default_rng(0), _POINTS).points)


def _extract(cloud: Cloud, kind: str, *suffixes: str) -> None:
    skeleton = extract(cloud, kind)
    with TemporaryDirectory() as folder:
        for suffix in suffixes:
            skeleton.save(Path(folder, f"skeleton{suffix}"), cloud)


def _curves() -> None:
    _extract(Cloud(potted_plant(np.random.default_rng(4), _POINTS)), "curve", ".summary.csv")
    _extract(Cloud(*mannequin()), "curve")


def _trees() -> None:
    _extract(Cloud(generate_stand(0, count=2, degrees=0.4).points), "curve")


def _solids() -> None:
    _extract(_stool(), "medial", ".labels.ply")


def _people() -> None:
    _extract(Cloud(*mannequin()), "human", ".glb")


def _classes_and_similarities() -> None:
    classify(_stool())
    similarity([_stool(), Cloud(*mannequin())])


def _run(feature: Callable[[], None]) -> None:
    feature()


def warm_up(workers: Workers) -> list[str]:
    """Run every feature once, and return what went wrong."""
    finished = workers.map(_run, [_curves, _trees, _solids, _people, _classes_and_similarities])
    return [f"skelight: {feature.__name__}: {error}" for feature, error in finished if error]


if __name__ == "__main__":
    sys.exit("\n".join(warm_up(Workers())) or None)
