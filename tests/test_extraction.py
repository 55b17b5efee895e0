"""The shipped weights, on shapes whose axes are known in closed form."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
import torch
import trimesh
from scipy.spatial.transform import Rotation

import skelight
from skelight.kinds import locate
from skelight.metrics.medial import reconstruction_error
from skelight.weights import RECORD_KEY, read_checkpoint
from tests.support.known import TRUNK, box, capsule, directions, euler, pieces, torus, tubes

ROTATION = Rotation.from_euler("xyz", [20, 50, 75], degrees=True).as_matrix()


def medial(points, **options):
    """The skeleton of the rotated shape, rotated back."""
    skeleton = skelight.extract(points @ ROTATION.T, "medial", **options)
    skeleton.nodes = skeleton.nodes @ ROTATION
    return skeleton


@pytest.mark.parametrize("radius", [0.03, 0.15, 0.4])
def test_a_rod_is_one_chain_on_its_axis_from_end_to_end(radius):
    skeleton = medial(capsule(radius, 1)[0])
    assert (len(skeleton.nodes), len(skeleton.edges), len(skeleton.faces)) == (100, 99, 0)
    assert pieces(skeleton) == 1 and np.bincount(skeleton.edges.ravel()).max() == 2
    assert np.median(np.linalg.norm(skeleton.nodes[:, :2], axis=1)) < 0.05 * radius
    assert np.median(skeleton.radii) == pytest.approx(radius, rel=0.05)
    assert np.ptp(skeleton.nodes[:, 2]) == pytest.approx(2, rel=0.04)


@pytest.mark.parametrize("half_thickness", [0.03, 0.1, 0.25])
def test_a_slab_is_one_sheet_in_its_middle_with_no_holes(half_thickness):
    """A box's medial axis is equally near to two faces: its middle, and fins to its edges."""
    half_sizes = np.array([1, 0.8, half_thickness])
    skeleton = medial(box(half_sizes))
    assert pieces(skeleton) == euler(skeleton) == 1 and len(skeleton.faces) > 100
    to_faces = np.sort(np.hstack([half_sizes - skeleton.nodes, half_sizes + skeleton.nodes]))
    assert np.median(to_faces[:, 1] - to_faces[:, 0]) < 0.1 * half_thickness
    assert np.median(np.abs(skeleton.radii - to_faces[:, 0])) < 0.1 * half_thickness
    is_inner = (np.abs(skeleton.nodes[:, :2]) < half_sizes[:2] - half_thickness).all(axis=1)
    assert is_inner.sum() >= 10
    assert np.median(np.abs(skeleton.nodes[is_inner, 2])) < 0.1 * half_thickness
    assert np.median(skeleton.radii[is_inner]) == pytest.approx(half_thickness, rel=0.1)


def test_a_ring_keeps_its_loop():
    skeleton = medial(torus(1, 0.2)[0])
    assert (pieces(skeleton), euler(skeleton), len(skeleton.faces)) == (1, 0, 0)
    np.testing.assert_allclose(np.linalg.norm(skeleton.nodes, axis=1), 1, atol=0.03)


def test_a_ball_is_its_centre():
    skeleton = medial(directions(np.random.default_rng(0), 2000))
    assert len(skeleton.nodes) == 100
    assert np.median(np.linalg.norm(skeleton.nodes, axis=1)) < 0.1


def test_separate_objects_stay_separate():
    rod = capsule(0.1, 0.8, 1000)[0]
    assert pieces(medial(np.vstack([rod, rod + [0.7, 0, 0]]))) == 2


@pytest.mark.parametrize("flat", [[1, 1, 0], [1, 0, 0]])
@pytest.mark.parametrize("count", [20, 3000])
def test_flat_straight_and_tiny_clouds(flat, count):
    points = np.random.default_rng(0).uniform(-1, 1, (count, 3)) * flat
    skeleton = skelight.extract(points, "medial")
    assert len(skeleton.nodes) == 100 and np.isfinite(skeleton.balls).all()
    assert reconstruction_error(points, skeleton) < (0.03 if count > 20 else 0.4)


@pytest.mark.parametrize("nodes", [1, 2, 12, 400])
def test_any_node_count(nodes):
    assert len(medial(box([1, 0.5, 0.1]), nodes=nodes).nodes) == nodes


@pytest.mark.parametrize("count", [1500, 50_000])
def test_unit_offset_order_seed_and_threads_change_nothing(count):
    points = np.vstack([box([1, 0.6, 0.1], count), capsule(0.1, 0.7, count // 3)[0]])
    first = skelight.extract(points, "medial")
    torch.manual_seed(99)
    torch.set_num_threads(2)
    second = skelight.extract(points[::-1] * 1000 + [5e5, 5e6, 200], "medial")
    torch.set_num_threads(1)
    np.testing.assert_allclose((second.nodes - [5e5, 5e6, 200]) / 1000, first.nodes, atol=1e-4)
    np.testing.assert_allclose(second.radii / 1000, first.radii, atol=1e-4)
    np.testing.assert_array_equal(second.edges, first.edges)


def test_every_kind_of_source(tmp_path):
    mesh = trimesh.creation.cylinder(0.2, 2)
    mesh.export(tmp_path / "rod.obj")
    points = trimesh.sample.sample_surface(mesh, 3000, seed=0)[0]
    sources = [mesh, mesh.scene(), tmp_path / "rod.obj", skelight.read(tmp_path / "rod.obj")]
    for source in [*sources, trimesh.PointCloud(points), torch.tensor(points), points.tolist()]:
        assert np.median(skelight.extract(source, "medial").radii) == pytest.approx(0.2, rel=0.05)


@pytest.mark.parametrize("kind", ["curve", "medial"])
def test_the_shipped_weights_match_their_record(kind):
    path = locate(kind)
    record = json.loads(path.with_suffix(".json").read_text())
    assert hashlib.sha256(path.read_bytes()).hexdigest() == record["sha256"]
    assert path.stat().st_size <= 5e6


@pytest.mark.parametrize(
    ("in_file", "crs", "given", "unit", "doubts"),
    [
        (None, None, None, None, 0),
        (None, None, "mm", "mm", 0),
        ("m", None, None, "m", 0),
        ("m", None, "cm", "cm", 1),
        ("ft", "a CRS", "m", "ft", 1),
    ],
)
def test_the_unit_is_the_files_or_the_users(in_file, crs, given, unit, doubts):
    cloud = skelight.Cloud(tubes(TRUNK, count=1500), unit=in_file, crs=crs)
    skeleton = skelight.extract(cloud, unit=given)
    assert (skeleton.unit, len(skeleton.warnings), cloud.unit) == (unit, doubts, in_file)


@pytest.mark.parametrize("option", [{"unit": "furlong"}, {"device": "abacus"}])
def test_an_unknown_unit_or_device_is_refused(option):
    with pytest.raises(skelight.SkelightError, match=next(iter(option.values()))):
        skelight.extract(np.eye(3), **option)


class Payload:
    def __reduce__(self):
        return (Path.touch, (Path("ran"),))


def test_wrong_weights_are_refused(cli):
    newer = read_checkpoint(locate("medial"))
    newer[RECORD_KEY]["version"] = 2
    cases = {"upgrade": newer, "not written by skelight": {"a": 1}, "plain tensors": Payload()}
    for cause, contents in cases.items():
        torch.save(contents, "w.ckpt")
        with pytest.raises(skelight.SkelightError, match=f"w.ckpt: .*{cause}"):
            skelight.extract(np.eye(3), weights="w.ckpt")
    assert not Path("ran").exists()
