"""Frames solved as one body: a still body, generated dances and a real capture: `SCRIPT DATA`."""

import sys
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation, RotationSpline
from timing import header, row

import skelight
from skelight.bodies import armature, cmu
from skelight.bodies import joints as tree
from skelight.bodies.rotations import as_rotation
from skelight.export.bvh import continuous_angles
from skelight.rigging.sequence import solve_sequence
from skelight.synthetic.people.body_bank import BodyBank, make_body_bank
from skelight.synthetic.people.body_scans import scan_of
from skelight.synthetic.people.outfits import dress
from skelight.synthetic.people.person import Person

FRAMES = 45
CLIP_RATE = 10  # the public copy has every 12th frame


def filmed(bank: BodyBank, seed: int, poses: np.ndarray, views: int) -> tuple[list, np.ndarray]:
    """Each frame's skeleton of a clothed adult, scanned anew with 2 mm of noise; and the truth."""
    rng, adults = np.random.default_rng(seed), np.flatnonzero(np.ptp(bank.heads[..., 1], 1) > 1.4)
    person, frames, truth = Person(bank, adults[seed]), [], []
    dress(rng, person, street_clothes=True)
    for pose in poses:
        scan = scan_of(rng, person.posed(pose, np.full(2, 0.3)), views, 10_000, view=np.eye(3))
        points = scan.points + rng.normal(0, 0.002, scan.points.shape)
        frames.append(skelight.extract(points, "human"))
        truth.append(scan.joints)
    return frames, np.array(truth)


def dance(clip: Path) -> np.ndarray:
    """Local rotations at 30 frames a second, from the middle of a clip."""
    poses = armature.to_local(cmu.read_motion(clip).poses)
    times = len(poses) / 3 + np.arange(FRAMES) * CLIP_RATE / 30
    bones = (Rotation.from_matrix(own) for own in poses.swapaxes(0, 1))
    return np.stack(
        [RotationSpline(range(len(poses)), b)(times).as_matrix() for b in bones], axis=1
    )


def steps(frames: list) -> tuple[np.ndarray, np.ndarray]:
    """How far (T - 1, 20) each joint moves between frames, and by how many degrees it turns."""
    nodes, rotations = (
        np.array([f.nodes for f in frames]),
        np.array([f.body.rotations for f in frames]),
    )
    angles = as_rotation(rotations[1:] @ rotations[:-1].mT).magnitude().reshape(-1, tree.JOINTS)
    return np.linalg.norm(np.diff(nodes, axis=0), axis=2), np.degrees(angles)


def both(frames: list) -> dict[str, list]:
    return {"one by one": frames, "as one body": solve_sequence(frames)}


def still(bank: BodyBank, pose: np.ndarray) -> None:
    header("a still body, per frame", "mean mm", "most mm", "mean degrees", "most degrees")
    for name, frames in both(filmed(bank, 0, [pose] * 20, 8)[0]).items():
        moves, angles = steps(frames)
        row(name, *(f"{f(own):.2f}" for own in (1000 * moves, angles) for f in (np.mean, np.max)))


def dances(bank: BodyBank, clips: list[Path]) -> None:
    header("dances", "one by one, mm", "as one body, mm", "fall", "lag, frames")
    for name, views in {"scanned from all sides": 8, "one depth view": 1}.items():
        errors, lags = [], []
        for seed, clip in enumerate(clips):
            frames, truth = filmed(bank, seed, dance(clip), views)
            misses = [np.array([f.nodes for f in own]) - truth for own in both(frames).values()]
            errors.append([1000 * np.linalg.norm(own, axis=2).mean() for own in misses])
            velocity = np.gradient(truth, axis=0)
            lags.append(-np.sum(misses[1] * velocity) / np.sum(velocity**2))
        before, after = np.mean(errors, axis=0)
        row(
            name,
            f"{before:.1f}",
            f"{after:.1f}",
            f"{1 - after / before:.0%}",
            f"{np.mean(lags):.2f}",
        )


def captured(folder: Path) -> None:
    header("a real capture", "a thigh's range", "a hand's mean turn", "the largest Euler step")
    found = [skelight.extract(file, "human") for file in sorted(folder.glob("*.ply"))]
    for name, frames in both(found).items():
        thighs = tree.bone_lengths(np.array([f.nodes for f in frames]))[:, tree.KNEES - 1]
        world = np.array([f.rig().people[0].rotations[0] for f in frames])
        channels = [continuous_angles(own)[1] for own in armature.to_local(world).swapaxes(0, 1)]
        spread = (np.ptp(thighs, axis=0) / thighs.mean(axis=0)).max()
        turn, jump = (
            steps(frames)[1][:, tree.WRISTS].mean(),
            np.abs(np.diff(channels, axis=1)).max(),
        )
        row(name, f"{spread:.1%}", f"{turn:.1f}°", f"{jump:.0f}°")


if __name__ == "__main__":
    data, subject = Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "05"
    bodies = make_body_bank(np.random.default_rng(int(subject)), 12)
    found = cmu.find_clips(data / "cmu_mocap" / subject)
    chosen = sorted(found, key=lambda clip: -clip.stat().st_size)[:2]
    still(bodies, dance(chosen[0])[0])
    dances(bodies, chosen)
    captured(data / "motion/crane")
