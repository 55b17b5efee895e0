"""Simple meshes that are fixed to a person's bones: hats, bags, tails and the like."""

import numpy as np

from skelight.bodies.rotations import frame_along
from skelight.synthetic.people.body_bank import BONES, limbs_of
from skelight.synthetic.people.person import Person, SkinnedMesh

RINGS, _SPOKES = 9, 20
#: For each vertex of a grid of rings: how far down it lies, from 0 to 1, and its angle.
DOWN, AROUND = (
    grid.ravel()
    for grid in np.meshgrid(
        np.linspace(0, 1, RINGS), np.arange(_SPOKES) * 2 * np.pi / _SPOKES, indexing="ij"
    )
)
_FIRST = np.arange((RINGS - 1) * _SPOKES)
_NEXT = _FIRST - _FIRST % _SPOKES + (_FIRST + 1) % _SPOKES
FACES = np.hstack([[_FIRST, _FIRST + _SPOKES, _NEXT], [_NEXT, _FIRST + _SPOKES, _NEXT + _SPOKES]]).T
CIRCLE = np.column_stack([np.sin(AROUND), 0 * AROUND, np.cos(AROUND)])
_SPHERE = CIRCLE * np.sin(np.pi * DOWN)[:, None] + np.outer(np.cos(np.pi * DOWN), [0, 1, 0])


def add_blob(
    person: Person, bone: int, centre: np.ndarray, radii: np.ndarray, power: float = 1.0
) -> SkinnedMesh:
    """Add a superellipsoid, which is boxier for a `power` under 1 and pointed for one over 1."""
    return _add(person, bone, centre + radii * np.sign(_SPHERE) * np.abs(_SPHERE) ** power)


def add_tube(person: Person, bone: int, path: np.ndarray, radii: np.ndarray) -> SkinnedMesh:
    """Add a tube along `path` (RINGS, 3), with these `radii` (RINGS,)."""
    frames = frame_along(np.gradient(path, axis=0), np.array([1.0, 0, 0]))
    rings = radii[:, None, None] * CIRCLE.reshape(RINGS, -1, 3) @ frames.mT
    return _add(person, bone, (path[:, None] + rings).reshape(-1, 3))


def _add(person: Person, bone: int, vertices: np.ndarray) -> SkinnedMesh:
    weights = np.zeros((len(vertices), len(BONES)), np.float32)
    weights[:, bone] = 1
    person.meshes.append(
        SkinnedMesh(vertices.astype(np.float32), FACES, weights, limbs_of(weights))
    )
    return person.meshes[-1]
