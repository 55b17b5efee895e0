"""Scans to try `extract` on: `python -m skelight.synthetic.example DIR/stool.xyz DIR/plant.xyz`.

The name picks the scan: `stool`, `plant`, `forest`, `person`, `walk`, or `maize` and a day, as in
`maize6`.
"""

import re
import sys
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from skelight.synthetic import plants
from skelight.synthetic.crops import growing_maize
from skelight.synthetic.forest import generate_stand
from skelight.synthetic.people import mannequin
from skelight.synthetic.primitives import Box, Lathe
from skelight.synthetic.solid import Part, Solid
from skelight.synthetic.surfaces import sample_tubes
from skelight.synthetic.tube_families import build_tube_model
from skelight.synthetic.tubes import TubeModel


def stool() -> Solid:
    """A thick seat and a curved back, on four legs that a ring joins. Z is up."""
    lying = Rotation.from_euler("yz", [90, 90], degrees=True).as_matrix()
    upright = Rotation.from_euler("yx", [90, 90], degrees=True).as_matrix()
    leg = Part(Lathe.capsule(0.035, 0.05, 0.5)).moved(np.eye(3), np.array([0, 0, -0.5]))
    post = Part(Lathe.capsule(0.04, 0.04, 0.35)).moved(np.eye(3), np.array([0, 0.38, 0.4]))
    back = Part(Box(np.array([0.03, 0.17, 0.45]), 0.025), curvature=-0.8)
    corners = [np.array([x, y, 0]) for x in (-0.33, 0.33) for y in (-0.33, 0.33)]
    return Solid(
        [
            Part(Box(np.array([0.08, 0.45, 0.45]), 0.07)).moved(lying),
            Part(Lathe.ring(0.465, 0.035)).moved(np.eye(3), np.array([0, 0, -0.6])),
            back.moved(upright, np.array([0, 0.44, 0.8])),
            *(post.moved(np.eye(3), np.array([x, 0, 0])) for x in (-0.3, 0.3)),
            *(leg.moved(np.eye(3), corner) for corner in corners),
        ]
    )


def potted_plant(rng: np.random.Generator, count: int) -> np.ndarray:
    """A leafy plant about 60 cm high, in metres, with half a millimetre of noise. Z is up."""
    model = build_tube_model(rng, "leafy_herb", tidy=True)
    plants.add_pot(model)
    points = 0.6 * sample_tubes(rng, model.tubes, count).points
    return points + rng.normal(0, 0.0005, points.shape)


def maize(day: int, count: int = 10_000) -> np.ndarray:
    """(N, 4) one seedling on that day: x, y, z in metres, and 0 for stem or a leaf's number."""
    growing_maize(model := TubeModel(np.random.default_rng(1), tidy=True), day)
    samples = sample_tubes(rng := np.random.default_rng(day), model.tubes, count)
    noise = rng.normal(0, 0.0002, samples.points.shape)
    return np.column_stack([samples.points + noise, samples.tubes])


if __name__ == "__main__":
    for target in map(Path, sys.argv[1:]):
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.stem in mannequin.EXAMPLES:
            mannequin.EXAMPLES[target.stem](target)
            continue
        is_plant = target.stem == "plant"
        rng = np.random.default_rng(4 if is_plant else 0)
        if dated := re.fullmatch(r"maize(\d+)", target.stem):
            np.savetxt(
                target, maize(int(dated[1])), "%.5f %.5f %.5f %d", header="x y z organ", comments=""
            )
            continue
        if target.stem == "forest":
            points = generate_stand(4, count=5, degrees=0.25).points
        else:
            points = potted_plant(rng, 80_000) if is_plant else stool().surface(rng, 20_000).points
        np.savetxt(target, points, "%.5f")
