"""Finding the same subject in another pose, and the same class in ModelNet40: `SCRIPT DATA`."""

import sys
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist, pdist
from skelight.datamodules import ModelNet40
from timing import header, row

import skelight
from skelight.bodies import armature
from skelight.bodies.characters import Character
from skelight.core.cloud import Cloud
from skelight.geometry.mesh_sampling import sample_surface
from skelight.geometry.preparation import Preprocessing, prepare
from skelight.kernel.similarity import descriptors, kernel
from skelight.synthetic.people.body_bank import make_body_bank
from skelight.synthetic.people.person import Person
from skelight.synthetic.people.poses import random_pose

BODIES, POSES = 20, 6


def subjects(data: Path) -> list[tuple[str, str, Cloud]]:
    """Each pose's source, subject and mesh."""
    rng, found = np.random.default_rng(2027), []
    stock = make_body_bank(rng, BODIES)
    for body in list(range(BODIES)) * POSES:
        person = Person(stock, body)
        posed = person.posed(random_pose(rng, *person.t_posed(), np.empty(0)), rng.random(2))
        found.append(("generated", str(body), Cloud(posed.vertices, posed.faces)))
    for file in sorted(data.glob("rigged/*.glb")):
        character = Character(file)
        for _ in range(POSES):
            pose = armature.to_world(random_pose(rng, *person.t_posed(), np.empty(0)))
            found.append(
                ("characters", file.stem, Cloud(character.posed(pose)[0], character.faces))
            )
    return found + [("Kids", f.name[:4], skelight.read(f)) for f in sorted(data.glob("kids/*.off"))]


def straight_histogram(cloud: Cloud) -> np.ndarray:
    """Osada et al.'s D2."""
    gaps = pdist(prepare(cloud, Preprocessing(1024, "random")).points)
    return np.histogram(gaps / gaps.mean(), 64, (0, 3), density=True)[0]


def scores(clouds: list[Cloud]) -> dict[str, np.ndarray]:
    """By method, how alike each pair is."""
    rows, plain = (
        descriptors(clouds),
        np.array(list(map(straight_histogram, clouds))),
    )
    return {
        "similarity": kernel(rows, rows, rigid=False),
        "rigid": kernel(rows, rows, rigid=True),
        "histogram of straight distances": -cdist(plain, plain, "cityblock"),
    }


def hits(alike: np.ndarray, names: np.ndarray) -> np.ndarray:
    """(n, n - 1) whether each other shape, nearest first, has the query's name."""
    np.fill_diagonal(alike, -np.inf)
    return names[np.argsort(-alike, axis=1)[:, :-1]] == names[:, None]


if __name__ == "__main__":
    data = Path(sys.argv[1])
    shapes = ModelNet40(root=str(data / "modelnet40")).shapes("test")
    objects, classes = [Cloud(s.points) for s in shapes], np.array([s.category for s in shapes])
    sources, names, meshes = zip(*subjects(data), strict=True)
    groups = list(dict.fromkeys(sources))
    header("nearest is the same subject", *groups, "all")
    clouds = [Cloud(sample_surface(mesh.points, mesh.faces, 20_000)) for mesh in meshes]
    for form, queries in (("meshes", meshes), ("clouds", clouds)):
        for method, alike in scores([*queries, *objects[::8]]).items():
            right = hits(alike, np.array([*names, *classes[::8]]))[: len(names), 0]
            shares = [right[np.array(sources) == group].mean() for group in groups]
            row(f"{form}, {method}", *(f"{100 * share:.0f} %" for share in [*shares, right.mean()]))
    header("ModelNet40's test shapes", "nearest is of the class", "mAP")
    for method, alike in scores(objects).items():
        right = hits(alike, classes)
        precisions = right.cumsum(axis=1) / np.arange(1, len(classes))
        row(
            method,
            f"{100 * right[:, 0].mean():.1f} %",
            f"{(np.vecdot(precisions, right) / right.sum(axis=1)).mean():.3f}",
        )
