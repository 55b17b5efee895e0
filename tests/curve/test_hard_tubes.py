"""Tubes that users of other tools have reported, and shapes that have no curve skeleton."""

import numpy as np
import pytest

import skelight
from skelight.curve.doubts import review
from tests.support.known import (
    SAPLING,
    box,
    capsule,
    counts,
    directions,
    leaning,
    length,
    to_segments,
    torus,
    tubes,
)


def test_filled_voxels_give_the_whole_volume():
    grid = np.mgrid[-8:9, -8:9, 0:100].reshape(3, -1).T
    filled = grid[np.hypot(grid[:, 0] - 0.3, grid[:, 1]) < 6.5]
    (row,) = skelight.extract(filled).measure().summary
    assert row["diameter"] == pytest.approx(13, rel=0.1)
    assert row["volume"] == pytest.approx(len(filled), rel=0.2)


def test_a_short_narrowing_keeps_its_radius():
    z, angles, draws = np.random.default_rng(0).random((3, 30_000)) * [[30], [2 * np.pi], [1]]
    radii = 1 - 0.75 * np.exp(-(((z - 12) / 1.5) ** 2))
    points = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), z])[draws < radii]
    skeleton = skelight.extract(points)
    assert counts(skeleton) == (1, 0, 2) and skeleton.radii.min() == pytest.approx(0.25, abs=0.1)


def test_a_fat_ring_with_a_tail_keeps_its_loop():
    ring, tail = torus(2.2, 1, 9000)[0], tubes(([[2.2, 0, 0], [9, 0, 0]], 0.8), count=4000)
    tail = tail[np.hypot(np.hypot(tail[:, 0], tail[:, 1]) - 2.2, tail[:, 2]) > 1]
    ring = ring[(ring[:, 0] < 2.2) | (np.hypot(ring[:, 1], ring[:, 2]) > 0.8)]
    skeleton = skelight.extract(np.vstack([ring, tail]))
    assert counts(skeleton) == (1, 1, 1)
    assert length(skeleton) == pytest.approx(4.4 * np.pi + 6.8, rel=0.07)


def test_a_soma_is_the_root():
    ends = 7 * np.array([[1, 0, 0.3], [-0.5, 0.8, 0], [-0.4, -0.7, 0.6], [0, -0.2, -1]])
    arms = tubes(*(([[0, 0, 0], end], 0.15) for end in ends), count=12_000)
    soma = directions(np.random.default_rng(0), 5000)
    soma = soma[to_segments(soma, 0 * ends, ends) > 0.15]
    skeleton = skelight.extract(np.vstack([soma, arms[np.linalg.norm(arms, axis=1) > 1]]))
    assert skeleton.measure().summary[0]["tips"] == 4
    assert skeleton.balls[0] == pytest.approx([0, 0, 0, 1], abs=0.15)


def test_a_loose_shoot_is_no_branch():
    shoot = tubes((leaning([-0.1, 0.05, 0.3], 20, 0.08, 90), 0.003), count=150)
    row = skelight.extract(np.vstack([tubes(*SAPLING), shoot])).measure().summary[0]
    assert row["tips"] == 4 and row["length"] == pytest.approx(2.15, rel=0.02)


def test_a_quarter_of_strays_leaves_the_plant_alone():
    plant = tubes(*SAPLING, count=6000)
    strays = np.random.default_rng(0).uniform(plant.min(axis=0), plant.max(axis=0), (2000, 3))
    skeleton = skelight.extract(np.vstack([plant, strays]))
    assert counts(skeleton) == (1, 0, 5) and length(skeleton) == pytest.approx(2.15, rel=0.05)


def test_a_stump_is_no_pot():
    (row,) = skelight.extract(tubes(([[0, 0, 0], [0, 0, 2.2]], 0.5), count=6000)).measure().summary
    assert (row["branches"], row["ground_share"]) == (1, 0)
    assert (row["length"], row["diameter"]) == pytest.approx((2.2, 1), rel=0.1)


def chair():
    corners = [[x, y] for x in (-0.2, 0.2) for y in (-0.2, 0.2)]
    legs = tubes(*(([[*xy, 0], [*xy, 0.42]], 0.02) for xy in corners), count=1500)
    seat, back = box([0.23, 0.23, 0.03], 3500), box([0.23, 0.02, 0.25], 3500)
    return np.vstack([legs, seat + [0, 0, 0.45], back + [0, 0.21, 0.73]])


@pytest.mark.parametrize(
    "points",
    [capsule(1, 0, 4000)[0], np.random.default_rng(0).random((4000, 3)), chair()],
    ids=["ball", "noise", "chair"],
)
def test_what_has_no_curve_skeleton_is_sent_to_the_medial_kind(points):
    with pytest.raises(skelight.SkelightError, match="--kind medial"):
        skelight.extract(points)


def test_a_stem_that_was_seen_only_from_above_reaches_the_ground():
    crown, ground = tubes(*SAPLING), np.random.default_rng(0).uniform(-0.8, 0.8, (6000, 3))
    skeleton = skelight.extract(np.vstack([crown[crown[:, 2] > 0.3], ground * [1, 1, 0.002]]))
    (row,) = skeleton.measure(diameter_at=0.15).summary
    assert row["height"] == pytest.approx(np.ptp(crown[:, 2]), rel=0.02) and row["diameter"] is None
    assert row["bridged_length"] == pytest.approx(0.3, abs=0.03)


def test_a_doubtful_result_says_why():
    skeleton = skelight.extract(tubes(*SAPLING))
    assert skeleton.warnings == []
    skeleton.survey.tallies[:], skeleton.survey.bridged[:] = [70, 0, 30], True
    review(skeleton, slabs=0.2)
    starts = ["20% of it looks like slabs", "30% of its points", "100% of its length"]
    assert all(map(str.startswith, skeleton.warnings, starts, strict=True))
