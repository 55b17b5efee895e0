"""People among other things, and people who are not whole."""

import numpy as np
import pytest
import trimesh

import skelight
from skelight.bodies import joints as tree
from skelight.geometry.vectors import unit
from skelight.human.segmentation import NO_PLANE, find_planes, parted_at_contacts
from skelight.synthetic.people.mannequin import mannequin


@pytest.fixture(scope="module")
def person():
    """The mannequin's points, and the joints that are found on it alone."""
    points = trimesh.Trimesh(*mannequin(0.02)).sample(6000, seed=0)
    return points, skelight.extract(points, "human").nodes


def room(rng):
    floor = rng.uniform([-1.2, -0.002, -0.3], [1.2, 0.002, 1], (9000, 3))
    return floor, rng.uniform([-1.2, 0, -0.302], [1.2, 2.2, -0.298], (15_000, 3))


def test_a_floor_and_a_wall_are_planes_and_a_chest_is_not(person):
    rng = np.random.default_rng(0)
    pieces = [person[0], *room(rng)]
    order = rng.permutation(sum(map(len, pieces)))
    planes = find_planes(np.vstack(pieces)[order])[order.argsort()]
    on_body, floor, wall = np.split(planes, [6000, 15_000])
    assert np.mean(on_body == NO_PLANE) > 0.97
    assert np.mean(wall == 0) > 0.99 and np.mean(floor == 1) > 0.97


def test_the_border_between_two_balls_moves_to_where_they_touch():
    directions = unit(np.random.default_rng(0).normal(size=(6000, 3)))
    is_left = np.arange(6000) % 2 == 0
    points = 0.25 * (directions + np.outer(np.where(is_left, -1, 1), [1, 0, 0]))
    assert (
        np.mean(parted_at_contacts(points, points[:, 0] < 0.1, 1.7) == is_left) > 0.975
    )  # from 0.9


def test_a_room_and_a_crate_are_set_aside(person):
    crate = trimesh.creation.box(bounds=[[0.26, 0, -0.2], [0.7, 0.75, 0.2]]).sample(4000, seed=0)
    found = skelight.extract(
        np.vstack([person[0], crate, *room(np.random.default_rng(0))]), "human"
    )
    moves = np.linalg.norm(found.nodes - person[1], axis=1)
    assert moves.mean() < 0.015 and moves.max() < 0.04  # the crate touches a hand
    people = found.body.point_people
    assert np.mean(people[:6000] == 0) > 0.95 and np.mean(people[6000:] == -1) > 0.995


def test_two_people_get_a_skeleton_each(person, tmp_path):
    points, joints = person
    found = skelight.extract(np.vstack([points, points + [0.6, 0, 0]]), "human")
    assert found.names == 2 * list(tree.NAMES) and len(found.edges) == 38
    assert np.linalg.norm(found.nodes - [*joints, *joints + [0.6, 0, 0]], axis=1).max() < 0.04
    found.save(tmp_path / "pair.json")
    assert skelight.Skeleton.load(tmp_path / "pair.json").body.people == 2


def test_the_warnings_name_the_joints_that_the_scan_does_not_show(person):
    points = person[0]
    assert not skelight.extract(points, "human").warnings
    warning = skelight.extract(points[points[:, 1] > 0.45], "human").warnings[0]
    assert warning.endswith("from the rest: AnkleLeft, FootLeft, AnkleRight, FootRight.")
