"""Finding a subject in another pose, a sparse cloud's mesh, and a shape's class: `SCRIPT DATA`."""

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
from skelight.kernel.maps import fitted_maps
from skelight.kernel.similarity import descriptors, kernel
from skelight.synthetic.people.body_bank import make_body_bank
from skelight.synthetic.people.person import Person
from skelight.synthetic.people.poses import random_pose

BODIES, POSES, BINS = 20, 6, 64


def subjects(data: Path) -> list[tuple[str, str, Cloud]]:
    """Each pose's source, subject and mesh."""
    rng, found = np.random.default_rng(2027), []
    bank = make_body_bank(rng, BODIES)
    for body in list(range(BODIES)) * POSES:
        person = Person(bank, body)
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
    distances = pdist(prepare(cloud, Preprocessing(1024, "random")).points)
    return np.histogram(distances / distances.mean(), BINS, (0, 3), density=True)[0]


def described(clouds: list[Cloud]) -> np.ndarray:
    """A row each: the descriptor, and then the histogram."""
    return np.hstack([descriptors(clouds), list(map(straight_histogram, clouds))])


def scores(first: np.ndarray, second: np.ndarray) -> dict[str, np.ndarray]:
    """By method, how alike each pair of described shapes is."""
    ours, theirs, metric = first[:, :-BINS], second[:, :-BINS], fitted_maps()["metric"]
    return {
        "similarity": kernel(ours, theirs, rigid=False),
        "rigid": kernel(ours, theirs, rigid=True),
        "geodesics alone": -cdist(*(rows[:, : len(metric)] @ metric for rows in (ours, theirs))),
        "histogram of straight distances": -cdist(first[:, -BINS:], second[:, -BINS:], "cityblock"),
    }


def hits(alike: np.ndarray, names: np.ndarray) -> np.ndarray:
    """(n, n - 1) whether each other shape, nearest first, has the query's name."""
    np.fill_diagonal(alike, -np.inf)
    return names[np.argsort(-alike, axis=1)[:, :-1]] == names[:, None]


def other_poses(data: Path, distractors: np.ndarray, classes: np.ndarray) -> None:
    sources, names, meshes = zip(*subjects(data), strict=True)
    groups = list(dict.fromkeys(sources))
    header("nearest is the same subject", *groups, "all")
    clouds = [Cloud(sample_surface(mesh.points, mesh.faces, 20_000)) for mesh in meshes]
    for form, queries in (("meshes", list(meshes)), ("clouds", clouds)):
        rows = np.vstack([described(queries), distractors])
        for method, alike in scores(rows, rows).items():
            right = hits(alike, np.array([*names, *classes]))[: len(names), 0]
            shares = [right[np.array(sources) == group].mean() for group in groups]
            row(f"{form}, {method}", *(f"{100 * share:.0f} %" for share in [*shares, right.mean()]))


def sparse_clouds(data: Path) -> None:
    """Three sets of 40 meshes. Each class's first eight chose the settings, so are left out."""
    rng, folders = np.random.default_rng(0), sorted(data.glob("modelnet_off/*"))
    meshes = [skelight.read(f) for folder in folders for f in sorted(folder.glob("*/*.off"))[8:]]
    dense = (sample_surface(mesh.points, mesh.faces, 30_000) for mesh in meshes)
    sparse = described([Cloud(rng.permutation(points)[:1000]) for points in dense])
    references = described(meshes)
    header("1,000 points", "find their own mesh among 40")
    for method, alike in scores(sparse, references).items():
        found = [alike[n::3, n::3].argmax(axis=1) == np.arange(40) for n in range(3)]
        row(method, f"{100 * np.mean(found):.1f} %")
    noise = described([Cloud(rng.random((count, 3))) for count in (1000, 20_000)])
    alike = scores(noise, references)["similarity"]
    header("a cube of noise is at most like", "a bathtub", "any mesh")
    row("similarity", f"{alike[:, : len(meshes) // len(folders)].max():.2f}", f"{alike.max():.2f}")


def same_class(rows: np.ndarray, classes: np.ndarray) -> None:
    header(f"{len(rows)} of ModelNet40's test shapes", "nearest is of the class", "mAP")
    for method, alike in scores(rows, rows).items():
        right = hits(alike, classes)
        precisions = right.cumsum(axis=1) / np.arange(1, len(classes))
        average = np.vecdot(precisions, right) / right.sum(axis=1)
        row(method, f"{100 * right[:, 0].mean():.1f} %", f"{average.mean():.3f}")


if __name__ == "__main__":
    data = Path(sys.argv[1])
    module = ModelNet40(root=str(data / "modelnet40"))
    items = sorted(module.find()["test"], key=lambda item: item.id)[::8]
    objects = described([module.load(item).cloud for item in items])
    classes = np.array([item.category for item in items])
    other_poses(data, objects, classes)
    sparse_clouds(data)
    same_class(objects, classes)
