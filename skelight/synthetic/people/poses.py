"""Random poses within the joints' limits, alone or mixed with captured ones."""

import numpy as np

from skelight.bodies import armature
from skelight.bodies.armature import ARMS, LEGS, TRUNK
from skelight.bodies.rotations import from_vectors
from skelight.runtime.jit import compiled
from skelight.synthetic.choices import pick

# Degrees about X, Y and Z from the T-pose, for the left side: least, relaxed and greatest.
_SPINE = [(-18, -17, -14), (0, 0, 0), (30, 17, 14)]
_NECK = [(-28, -35, -18), (0, 0, 0), (30, 35, 18)]
_ARM = [
    [(-5, -18, -10), (0, 0, 0), (5, 14, 18)],
    [(-95, -125, -100), (0, -5, -72), (70, 50, 90)],
    [(-50, -150, -4), (0, -15, 0), (30, 4, 4)],
    [(-70, -25, -65), (0, 0, 0), (40, 30, 60)],
]
_LEG = [
    [(-130, -35, -25), (0, 6, 4), (35, 55, 70)],
    [(-4, -10, -3), (5, 0, 0), (155, 10, 3)],
    [(-32, -20, -18), (0, 0, 0), (65, 20, 18)],
    [(-50, 0, 0), (0, 0, 0), (12, 0, 0)],
]
_LIMITS = np.radians([[(0, 0, 0)] * 3, *3 * [_SPINE], *2 * [_NECK], *2 * _ARM, *2 * _LEG])
_LEAST, _RELAXED, _GREATEST = _LIMITS.transpose(1, 0, 2)
_TWIST_AXES = np.eye(3)[[1] * 6 + [0] * 8 + [1, 1, 2, 2] * 2]
_TO_SIDE = np.ones((len(_LIMITS), 3))
_TO_SIDE[[*ARMS[1], *LEGS[1]]] = 1, -1, -1
_GROUPS = np.array([0] * 6 + [1] * 4 + [2] * 4 + [3] * 4 + [4] * 4)
# Bones that may not pass through each other, with their radii in leg lengths.
_SOLIDS = np.array([0, 1, 2, 3, 5, 7, 8, 9, 11, 12, 13, 14, 15, 16, 18, 19, 20])
_RADII = np.array([0.125] * 4 + [0.1] + [0.045, 0.035, 0.02] * 2 + [0.075, 0.05, 0.035] * 2)
_APART = np.triu(_GROUPS[_SOLIDS, None] != _GROUPS[_SOLIDS])
_APART[np.ix_([0, 1], [11, 14])] = _APART[np.ix_([2, 3], [5, 8])] = _APART[11, 14] = False
_HANDS = np.isin(_SOLIDS, ARMS[:, 2:])
_CANDIDATES = 6
_SQUEEZE = 0.02


def random_pose(
    rng: np.random.Generator,
    heads: np.ndarray,
    tails: np.ndarray,
    captured: np.ndarray,
    standing: bool = False,
) -> np.ndarray:
    """Local rotations (22, 3, 3) for a skeleton in the T-pose, with few limbs inside others.

    `captured` (T, 22, 3, 3) are local rotations to draw on, and may be empty. Someone `standing`
    only gestures, as people before a camera mostly do.
    """
    draw = 1.0 if standing else rng.random()
    if draw < 0.1:
        return _rotations(_modelling_pose(rng))
    base = captured[rng.integers(len(captured))] if len(captured) and draw < 0.6 else None
    if base is not None and rng.random() < 0.5:
        base = armature.mirrored(base)
    if base is not None and draw < 0.38:
        return base @ from_vectors(rng.normal(0, 0.08 * rng.random(), _RELAXED.shape))
    poses = _rotations(_free_angles(rng, standing))
    if base is not None:
        poses = np.where((rng.random(5) < 0.55)[_GROUPS, None, None], base, poses)
    world = armature.to_world(poses)
    starts = armature.posed_heads(heads, world)
    ends = starts + (world @ (tails - heads)[..., None])[..., 0]
    leg = np.linalg.norm(heads[LEGS[0, 0]] - heads[LEGS[0, 2]])
    distances = _capsule_distances(starts[:, _SOLIDS] / leg, ends[:, _SOLIDS] / leg, _RADII, _APART)
    cost = 20 * (-distances.min(axis=(1, 2)) - _SQUEEZE).clip(0)
    if rng.random() < 0.35:  # hands that rest on the body
        cost += (
            np.minimum(distances, distances.mT)[:, _HANDS].reshape(_CANDIDATES, 2, -1).min(2).sum(1)
        )
    return poses[cost.argmin()]


def attention_pose(rng: np.random.Generator) -> np.ndarray:
    """Local rotations (22, 3, 3) of someone who stands with arms at the sides and feet together."""
    angles = rng.normal(0, 0.015, _RELAXED.shape)
    angles[ARMS[:, 1], 2] += rng.uniform(-1.5, -1.38)
    angles[ARMS[:, 2], 1] -= rng.uniform(0.05, 0.3)
    angles[LEGS[:, 0], 2] += (inwards := rng.uniform(-0.06, -0.02))
    angles[LEGS[:, 2], 2] -= inwards
    return _rotations(angles)


def seated_pose(rng: np.random.Generator) -> np.ndarray:
    """Local rotations (22, 3, 3) of someone on a chair, whose arms rest or gesture."""
    angles = _free_angles(rng, standing=True)[0]
    hip, knee = rng.uniform([-1.7, 0.8], [-1.2, 1.9])
    angles[LEGS[:, 0]] = rng.normal([hip, 0, rng.uniform(-0.08, 0.3)], [0.08, 0.15, 0.06], (2, 3))
    angles[LEGS[:, 1], 0] = rng.normal(knee, 0.2, 2)
    angles[TRUNK[1:4], 0] += rng.uniform(-0.05, 0.2)
    for arm in ARMS[rng.random(2) < 0.6]:  # on the lap or on an armrest
        angles[arm[1]] = rng.normal([0, -0.35, -1.25], [0.3, 0.2, 0.1])
        angles[arm[2]] = 0, rng.uniform(-1.6, -0.6), 0
    return _rotations(angles)


def crawling_pose(rng: np.random.Generator) -> np.ndarray:
    """Local rotations (22, 3, 3) of someone on all fours, with the trunk left along Y."""
    angles = rng.normal(0, 0.12, _RELAXED.shape)
    angles[ARMS[:, 1], 1] += rng.normal(-1.5, 0.2, 2)
    knee = 0.5 if rng.random() < 0.3 else 1.5
    angles[LEGS[:, :3], 0] += rng.normal([-1.4, knee, 0.5], 0.25, (2, 3))
    angles[TRUNK[4:], 0] -= rng.uniform(0, 0.5)
    return _rotations(angles)


def _modelling_pose(rng: np.random.Generator) -> np.ndarray:
    """A T-pose, an A-pose, or standing to attention."""
    angles = np.zeros_like(_RELAXED)
    angles[ARMS[:, 1], 2] = pick(rng, [0, rng.uniform(-1.45, 0.1)], p=[0.25, 0.75])
    angles[ARMS[:, 2], 1] = -rng.uniform(0, 0.8) * rng.random()
    angles[ARMS[:, 3], 0] = rng.normal(0, 0.4)
    angles[LEGS[:, 0], 2] = rng.uniform(-0.04, 0.2)
    angles[LEGS[:, 2], 2] = -angles[LEGS[:, 0], 2]
    return angles + rng.normal(0, 0.07 * rng.random(), angles.shape)


def _free_angles(rng: np.random.Generator, standing: bool) -> np.ndarray:
    """(K, 22, 3) candidates of one style."""
    shares = rng.random((_CANDIDATES, *_RELAXED.shape))
    shares[:, TRUNK[1:4]] = 0.7 * shares[:, TRUNK[1], None] + 0.3 * shares[:, TRUNK[1:4]]
    vigour = np.minimum(rng.uniform(0.1, [1.3, 2, 2, 1.4, 1.4]), 1)[_GROUPS, None]
    style = rng.random()
    if standing:
        vigour[TRUNK] *= 0.4
        vigour[LEGS] *= 0.12
        vigour[ARMS] *= rng.choice([0.15, 0.9], (2, 1, 1))
    elif style < 0.22:  # sitting, squatting, kneeling or curled up
        vigour[LEGS], bends = 1, rng.uniform([0, 0.4], [0.45, 1])
        bends[rng.integers(2)] *= pick(rng, [1, 1, 0.1])
        shares[:, LEGS[:, :2], 0] = (bends + rng.normal(0, 0.1, (_CANDIDATES, 2, 2))).clip(0, 1)
    elif style < 0.4:
        vigour[LEGS] *= 0.15
    angles = _RELAXED + vigour * (_LEAST + shares * (_GREATEST - _LEAST) - _RELAXED)
    if standing:  # a resting arm hangs against the side
        angles[:, ARMS[:, 1], 2] -= 0.2 * rng.random() * (vigour[ARMS[:, 1], 0] < 0.2)
        angles[:, LEGS[:, 0], 2] -= 0.1 * rng.random()
    for pair in (ARMS, LEGS):
        if rng.random() < 0.25:
            angles[:, pair[1]] = angles[:, pair[0]] + rng.normal(0, 0.08, (4, 3))
    # The collar bone rises with the arm.
    angles[:, ARMS[:, 0], 2] += rng.uniform(0, 0.25) * (angles[:, ARMS[:, 1], 2] + 0.3).clip(0)
    return angles


def _rotations(angles: np.ndarray) -> np.ndarray:
    """A twist about each bone, and then a swing."""
    angles = angles * _TO_SIDE
    return from_vectors(angles * (1 - _TWIST_AXES)) @ from_vectors(angles * _TWIST_AXES)


@compiled(fastmath=True)
def _capsule_distances(
    starts: np.ndarray, ends: np.ndarray, radii: np.ndarray, apart: np.ndarray
) -> np.ndarray:
    """(K, S, S) distances between S capsules in K poses, from four samples along each axis."""
    distances = np.ones((len(starts), len(radii), len(radii)))
    for pose in range(len(starts)):
        s, e = starts[pose], ends[pose]
        for a, b in zip(*np.nonzero(apart)):  # noqa: B905 (Numba has no strict)
            least = 1e9
            for u in (0.15, 0.45, 0.75, 1.0):
                for v in (0.15, 0.45, 0.75, 1.0):
                    squared = 0.0
                    for k in range(3):
                        near = s[a, k] + u * (e[a, k] - s[a, k])
                        squared += (near - s[b, k] - v * (e[b, k] - s[b, k])) ** 2
                    least = min(least, squared)
            distances[pose, a, b] = np.sqrt(least) - radii[a] - radii[b]
    return distances
