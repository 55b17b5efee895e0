"""People in scenes, against the same people alone; and refusals: `SCRIPT DATA [SEED]`."""

import sys
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial import KDTree
from timing import header, row

import skelight
from skelight.bodies import armature
from skelight.bodies import joints as tree
from skelight.bodies.characters import Character
from skelight.bodies.rotations import from_vectors
from skelight.geometry.mesh_sampling import sample_surface
from skelight.synthetic.people.body_bank import make_body_bank
from skelight.synthetic.people.outfits import dress
from skelight.synthetic.people.person import Person
from skelight.synthetic.people.poses import attention_pose, random_pose

DENSITY = 8000  # points per square metre


def scanned(mesh: trimesh.Trimesh, rng: np.random.Generator) -> np.ndarray:
    points = sample_surface(mesh.vertices, mesh.faces, int(DENSITY * mesh.area))
    return points + rng.normal(0, 0.002, points.shape)


def people(data: Path, rng: np.random.Generator) -> list[np.ndarray]:
    """Four generated adults and two other artists' characters, on the floor Y = 0."""
    bank, meshes = make_body_bank(rng, 16), []
    for number, own in enumerate(np.flatnonzero(np.ptp(bank.heads[..., 1], axis=1) > 1.4)[:6]):
        person = Person(bank, own)
        dress(rng, person, street_clothes=True)
        pose = random_pose(rng, *person.t_posed(), np.empty(0), standing=True)
        pose = attention_pose(rng) if number % 3 == 0 else pose
        posed = person.posed(pose, np.full(2, 0.3))
        vertices, faces = posed.vertices, posed.faces
        if number >= 4:
            character = Character(
                data / f"rigged/{('Female_Adult_01', 'human-male')[number - 4]}.glb"
            )
            vertices, faces = character.posed(armature.to_world(pose))[0], character.faces
            vertices = vertices * 1.7 / np.ptp(character.vertices[:, 1])
        points = scanned(trimesh.Trimesh(vertices, faces, process=False), rng)
        meshes.append(points - [*points.mean(axis=0)[:1], points[:, 1].min(), points[:, 2].mean()])
    return meshes


def real_chair(data: Path, number: int) -> np.ndarray:
    """One of ModelNet's, 0.9 m high, which the network has never seen."""
    cloud = skelight.read(sorted(data.glob("modelnet_off/**/chair_*.off"))[number])
    points = sample_surface(cloud.points[:, [0, 2, 1]] * [1, 1, -1], cloud.faces, DENSITY)
    return (points - [*points.mean(axis=0)[:1], points[:, 1].min(), points[:, 2].mean()]) * (
        0.9 / np.ptp(points[:, 1])
    )


def plane(rng: np.random.Generator, low: list[float], high: list[float]) -> np.ndarray:
    count = int(DENSITY * np.prod(np.sort(np.subtract(high, low))[1:]))
    return rng.uniform(low, high, (count, 3)) + rng.normal(0, 0.002, (count, 3))


def depth_frame(points: np.ndarray) -> np.ndarray:
    """The rows that a camera of 320 by 240 pixels sees from 3 m in front, at a height of 1 m."""
    rays = points - [0, 1, 3]
    pixels = np.floor(rays[:, :2] / -rays[:, 2:] * 285).astype(int)
    order = np.argsort(-rays[:, 2])
    order = order[(np.abs(pixels[order]) < [160, 120]).all(axis=1)]
    _, firsts, cell = np.unique(pixels[order] // 3, axis=0, return_index=True, return_inverse=True)
    return order[rays[order, 2] > rays[order[firsts], 2][cell] - 0.05]


def scenes(data: Path, seed: int) -> dict[str, list[tuple[list[np.ndarray], np.ndarray]]]:
    """For each kind of scene, its people's own points and all of its points."""
    rng, found = np.random.default_rng(seed), {}
    standing = people(data, rng)
    for number, body in enumerate(standing):
        back, chair = body[:, 2].min() - rng.uniform(0.01, 0.3), real_chair(data, number + seed)
        floor, wall = (
            plane(rng, [-2, 0, back], [2, 0, 1.5]),
            plane(rng, [-2, 0, back], [2, 2.4, back]),
        )
        chair = chair @ from_vectors(np.array([0, rng.uniform(-3, 3), 0]))
        chair[:, 0] += body[body[:, 1] < 0.9, 0].max() - chair[:, 0].min()
        other = standing[number - 1] + [0.6, 0, 0]
        while KDTree(body).query(other[::5], distance_upper_bound=0.1)[0].min() < 0.01:
            other = other + [0.02, 0, 0.02]  # until no arm passes through the other's body
        room = np.vstack([body, floor, wall, chair + [0.3, 0, 0.4]])
        seen = depth_frame(room)
        for name, own, rest in [
            ("on a floor", [body], [floor]),
            ("before a wall", [body], [floor, wall]),
            ("touching a chair", [body], [chair]),
            ("two people side by side", [body, other], []),
            ("two people and a chair in a room", [body, other - [2, 0, 0]], [floor, wall, chair]),
        ]:
            found.setdefault(name, []).append((own, np.vstack([*own, *rest])))
        found.setdefault("a depth frame of a room", []).append(
            ([body[seen[seen < len(body)]]], room[seen])
        )
    return found


def joints_of(source: object) -> np.ndarray:
    """(P, 20, 3), with no rows for a refusal."""
    try:
        return skelight.extract(source, "human").nodes.reshape(-1, tree.JOINTS, 3)
    except skelight.SkelightError:
        return np.empty((0, tree.JOINTS, 3))


if __name__ == "__main__":
    folder, seed = Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 7
    header("scene", "scenes", "right count of people", "mean mm", "joints within 4 cm", "worst mm")
    for kind, cases in scenes(folder, seed).items():
        errors, right = [], 0
        for bodies, everything in cases:
            right += len(together := joints_of(everything)) == len(bodies)
            for alone in (joints for body in bodies for joints in joints_of(body)[:1]):
                each = 1000 * np.linalg.norm(together - alone, axis=2)
                errors.append(min(each, key=np.mean, default=np.full(tree.JOINTS, np.nan)))
        close, mean = np.mean(np.array(errors) < 40), np.nanmean(errors)
        row(kind, len(cases), right, f"{mean:.0f}", f"{close:.0%}", f"{np.nanmax(errors):.0f}")
    header("not a person", "skeletons")
    for file in [*sorted(folder.glob("motion/creatures/*")), folder / "shapes/horse_v1987.off"]:
        row(file.stem, len(joints_of(file)))
