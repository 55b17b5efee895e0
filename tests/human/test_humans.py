"""`extract --kind human` with the shipped weights."""

import json
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import skelight
from skelight import SkelightError
from skelight.bodies import joints as tree
from skelight.bodies import parts
from skelight.metrics.human import part_scores
from skelight.synthetic.example import potted_plant, stool
from skelight.synthetic.people import body_scans as scans
from tests.support import puppets
from tests.support.known import table

# The left arm is down and bent, and the right leg is lifted.
POSE = {16: (0, 0, -1.1), 18: (0, -1.2, 0), 2: (-0.9, 0, -0.2), 5: (1.2, 0, 0)}


def generated(body_bank, row, condition="clean"):
    return scans.scoring_scan(
        np.random.default_rng([5, row]), body_bank, row, None, condition, 10_000
    )


def limb_error(skeleton, joints):
    return np.linalg.norm(skeleton.nodes - joints, axis=1)[tree.LIMB_JOINTS].mean()


@pytest.mark.parametrize(
    ("condition", "most"), [("clean", 0.011), ("dressed", 0.018), ("depth", 0.06)]
)
def test_unseen_bodies_in_random_poses(body_bank, condition, most):
    errors, mious = [], []
    for row in range(5):
        scan = generated(body_bank, row, condition)
        found = skelight.extract(scan.points, "human")
        errors.append(np.linalg.norm(found.nodes - scan.joints, axis=1).mean())
        mious.append(part_scores(found.body.labels, scan.parts)[1])
    assert np.median(errors) < most
    assert condition != "clean" or np.median(mious) > 0.75


@pytest.mark.parametrize("seed", range(4))
def test_a_puppet_any_way_up_and_in_any_unit(seed):
    mesh, joints = puppets.puppet(POSE)
    turn, scale = Rotation.random(random_state=seed).as_matrix(), 10.0 ** (seed - 2)
    if seed % 2:  # a mirrored puppet lifts its other leg
        turn, joints = -turn, joints[tree.MIRRORED]
    mesh.vertices = scale * mesh.vertices @ turn + 5e3
    found = skelight.extract(mesh, "human")
    assert found.names == list(tree.NAMES) and len(found.body.labels) == len(mesh.vertices)
    assert limb_error(found, scale * joints @ turn + 5e3) < 0.045 * scale


@pytest.mark.parametrize(("axes", "up"), [([0, 1, 2], "y"), ([2, 0, 1], "z"), ([1, 2, 0], "x")])
def test_up_is_found(axes, up):
    points = puppets.puppet(POSE)[0].sample(8000, seed=0)[:, axes]
    assert skelight.extract(points, "human").body.up == up
    assert skelight.extract(-points, "human").body.up == f"-{up}"


def test_the_same_in_millimetres_on_a_map_and_shuffled(body_bank):
    points = generated(body_bank, 1).points
    order, offset = np.random.default_rng(0).permutation(len(points)), np.array([5e5, 5e6, 100])
    plain = skelight.extract(points, "human")
    moved = skelight.extract(1000 * points[order] + offset, "human")
    np.testing.assert_allclose((moved.nodes - offset) / 1000, plain.nodes, atol=1e-6)
    assert np.mean(moved.body.labels == plain.body.labels[order]) > 0.9999


@pytest.mark.parametrize("width", [0.8, 4])
def test_a_floor_is_no_part_and_moves_no_joint(width):
    mesh, joints = puppets.puppet(POSE)
    rng, body = np.random.default_rng(0), mesh.sample(10_000, seed=0)
    floor = rng.uniform(
        [-0.5, -0.003 / width, -0.5], [0.5, 0.003 / width, 0.5], (int(5000 * width**2), 3)
    )
    turn = Rotation.random(random_state=1).as_matrix()
    found = skelight.extract(np.vstack([body, width * floor]) @ turn, "human")
    assert limb_error(found, joints @ turn) < 0.045
    is_else = found.body.labels == parts.NO_PART
    assert is_else[len(body) :].mean() > 0.9 and is_else[: len(body)].mean() < 0.03


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: stool().surface(rng, 5000).points,
        lambda rng: potted_plant(rng, 5000),
        lambda rng: trimesh.creation.torus(1, 0.3),
        lambda rng: rng.normal(size=(3000, 3)),
        lambda rng: rng.random((3000, 3)) * [1, 1, 0],
        lambda rng: np.outer(np.arange(20), [1, 2, 3]),
    ],
)
def test_what_is_no_person_is_refused(make):
    with pytest.raises(SkelightError, match="human body"):
        skelight.extract(make(np.random.default_rng(0)), "human")


def test_a_missing_arm_has_less_confidence():
    mesh = puppets.puppet()[0]
    points = mesh.sample(10_000, seed=0)
    whole, cut = (
        skelight.extract(p, "human").body.confidences for p in (points, points[points[:, 0] < 0.3])
    )
    wrist = tree.WRISTS[0]
    assert cut[wrist] < 0.6 < whole[wrist] and cut[tree.WRISTS[1]] > 0.6


def test_the_command_writes_every_format(cli):
    puppets.puppet(POSE)[0].export("person.obj")
    cli("extract person.obj --kind human --format glb,bvh,csv,labels,png,html,obj,ply")
    document = json.loads(Path("skeletons/person.json").read_text())
    schema = Path(__file__).parents[2] / "docs/skeleton.schema.json"
    jsonschema.validate(document, json.loads(schema.read_text()))
    skelight.Skeleton.load("skeletons/person.json").save("again.json")
    assert json.loads(Path("again.json").read_text()) == document
    rows = table("skeletons/person.nodes.csv")
    assert [row["name"] for row in rows] == document["names"]
    assert [float(row["confidence"]) for row in rows] == pytest.approx(
        document["body"]["confidences"], rel=1e-4
    )
    labelled = trimesh.load("skeletons/person.labels.ply").metadata["_ply_raw"]["vertex"]["data"]
    np.testing.assert_array_equal(
        labelled["part"], skelight.extract("person.obj", "human").body.labels
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--format bvh", "for the kind human"),
        ("--kind human --nodes 5", "for the kind medial"),
        ("--kind human --bones kinect", "as glb or bvh"),
        ("--kind human --format bvh --fps 0", "above 0"),
        ("--kind human --format bvh --motion gone.amc", "gone.amc: No such file"),
        ("--kind human --format bvh --out .", "would be lost"),
    ],
)
def test_mistakes_get_a_message(cli, options, cause):
    np.save("person.npy", puppets.puppet()[0].vertices)
    Path("person.bvh").write_text("HIERARCHY\nROOT Hips\n{\n\tOFFSET 0.0 0.0 0.0\n")
    with pytest.raises(SystemExit, match=cause):
        cli(f"extract person.npy {options}")
