"""People among other things, and people who are not whole."""

import numpy as np
import pytest
import trimesh

import skelight
from skelight.bodies import joints as tree
from skelight.human.segmentation import NO_PLANE, find_planes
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


def test_two_people_get_a_skeleton_each(person, tmp_path):
    points, joints = person
    found = skelight.extract(np.vstack([points, points + [0.6, 0, 0]]), "human")
    assert found.names == 2 * list(tree.NAMES) and len(found.edges) == 38
    assert np.linalg.norm(found.nodes - [*joints, *joints + [0.6, 0, 0]], axis=1).max() < 0.04
    found.save(tmp_path / "pair.json")
    assert skelight.Skeleton.load(tmp_path / "pair.json").body.people == 2
