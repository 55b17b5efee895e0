"""How far rigs stretch fused scans, and how truly they play other rigs' clips: `SCRIPT DATA`."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from timing import header, row

import skelight
from skelight.bodies import armature
from skelight.bodies import joints as tree
from skelight.bodies.bone_names import match_bones
from skelight.bodies.characters import Character
from skelight.bodies.clip_files import read_animations
from skelight.geometry.vectors import unit
from skelight.rigging.rig import PersonRig
from skelight.rigging.skinning import skin_of
from skelight.synthetic.people.body_bank import make_body_bank
from skelight.synthetic.people.outfits import dress
from skelight.synthetic.people.person import Person
from skelight.synthetic.people.poses import attention_pose
from skelight.synthetic.people.remeshing import fused

LIMBS = np.vstack([armature.ARMS[:, 1:], armature.LEGS[:, :3]])
CLIPS = "motion/clips/cmu_91_48.fbx", "motion/clips/cmu_91_54.fbx", "rigged/CesiumMan.glb"


def fused_scans(data: Path) -> Iterator[tuple[str, skelight.Cloud]]:
    """People with their arms at their sides, remeshed into one surface."""
    rng = np.random.default_rng(5)
    bank = make_body_bank(rng, 16)
    for number, own in enumerate(np.flatnonzero(np.ptp(bank.heads[..., 1], axis=1) > 1.2)[:6]):
        person = Person(bank, own)
        dress(rng, person, street_clothes=True)
        posed = person.posed(attention_pose(rng), np.full(2, 0.3))
        mesh = fused(posed.vertices, posed.faces, person.height / 190)
        yield f"generated {number + 1}", skelight.Cloud(*mesh)
    for name in ("Female_Adult_01", "human-male"):
        character = Character(data / f"rigged/{name}.glb")
        vertices = character.posed(armature.to_world(attention_pose(rng)))[0]
        vertices *= 1.7 / np.ptp(vertices[:, 1])
        yield name, skelight.Cloud(*fused(vertices, character.faces, 0.009))


def stretched(cloud: skelight.Cloud, dance: Path) -> tuple[int, list[float]]:
    """How many faces were added, and the share with an edge stretched over three times.

    The shares are for the T-pose, and then for 12 frames of the dance.
    """
    found = skelight.extract(cloud, "human")
    rig = found.rig(motion=dance)
    person, body = rig.people[0], found.body
    skin = skin_of(
        person, cloud.points @ rig.to_rig, cloud.faces, body.labels, body.point_people == 0
    )
    weights = (skin.weights[..., None] * np.eye(len(person.heads))[skin.bones]).sum(axis=1)

    def edges(world: np.ndarray, vertices: np.ndarray = skin.vertices) -> np.ndarray:
        matrices = armature.transforms(
            person.heads, world, armature.posed_heads(person.heads, world)
        )
        corners = armature.skin(vertices, weights, matrices)[skin.faces]
        return np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)

    scanned, frames = (
        edges(person.rotations[0], skin.vertices + skin.corrective),
        person.clips[0].rotations,
    )
    poses = [np.tile(np.eye(3), (len(person.heads), 1, 1))]
    poses += list(frames[np.linspace(0, len(frames) - 1, 12).astype(int)])
    shares = [(edges(pose) > 3 * scanned).any(axis=1).mean() for pose in poses]
    return len(skin.faces) - len(cloud.faces), shares


def clip_errors(person: PersonRig, file: Path) -> tuple[float, float]:
    """The largest angle between a limb and the clip's, and a planted ankle's mean slide in mm/s."""
    source, clip = read_animations(file)[0], person.clips[0]
    theirs = source.frames[..., :3, 3][:, match_bones(source.bones, source.parents)[LIMBS]]
    ours = (armature.posed_heads(person.heads, clip.rotations) + clip.path[:, None])[:, LIMBS]
    spans = [np.diff(own, axis=2) for own in (theirs, ours)]
    angles = np.degrees(np.arccos(np.vecdot(*map(unit, spans)).clip(-1, 1)))
    legs = [np.linalg.norm(own[0, 2:], axis=-1).sum() for own in spans]
    given, played = (
        1000 * clip.fps * np.diff(own[:, 2:, 2], axis=0)
        for own in (theirs * legs[1] / legs[0], ours)
    )
    is_planted = np.linalg.norm(given, axis=-1) < 100
    slides = np.linalg.norm((played - given)[is_planted][:, [0, 2]], axis=-1)
    return angles.max(), slides.mean() if is_planted.any() else np.nan


if __name__ == "__main__":
    folder, dance = Path(sys.argv[1]), "cmu_mocap/05/05_03.amc"
    header("fused scan", "faces", "added", "T-pose", "the dance: mean", "its worst frame")
    for title, scan in fused_scans(folder):
        added, (at_rest, *dancing) = stretched(scan, folder / dance)
        figures = (f"{share:.3%}" for share in (at_rest, np.mean(dancing), max(dancing)))
        row(title, len(scan.faces), added, *figures)
    header("clip, on a child", "a limb's largest angle", "added slide of a planted foot, mm/s")
    child = skelight.extract(folder / "kids/0001.null.0.off", "human")
    scale = 1.2 / tree.height(child.nodes)
    child.nodes, child.radii = scale * child.nodes, scale * child.radii
    for name in (*CLIPS, dance):
        angle, slide = clip_errors(child.rig(motion=folder / name).people[0], folder / name)
        row(Path(name).name, f"{angle:.1f}°", f"{slide:.0f}")
