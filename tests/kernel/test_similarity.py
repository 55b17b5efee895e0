"""`skelight.similarity` and `skelight compare`."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import skelight
from skelight import Cloud, SkelightError
from skelight.geometry.mesh_sampling import sample_surface
from skelight.kernel import descriptor
from skelight.kernel.geodesics import GeodesicGraph
from skelight.kernel.patches import patch_features
from skelight.kernel.similarity import descriptors, kernel
from skelight.kernel.training_shapes import assembly
from skelight.synthetic.families import FAMILIES
from skelight.synthetic.people.person import Person
from skelight.synthetic.people.poses import random_pose
from tests.support.known import table


@cache
def solids(count=20_000):
    rng = np.random.default_rng(9)
    return [make(rng).surface(rng, 20_000).points[:count] for make in FAMILIES.values()]


@cache
def described():
    return np.array([descriptor.describe(Cloud(points)) for points in solids()])


def bent_tube(angle):
    """A tube 10 long, bent through `angle` radians."""
    mesh = trimesh.creation.revolve(
        np.column_stack([np.full(80, 0.3), np.linspace(0, 10, 80)]), sections=16
    )
    x, y, z = mesh.vertices.T
    radius, angles = 10 / angle - x, z * angle / 10
    return Cloud(np.column_stack([radius * np.cos(angles), y, radius * np.sin(angles)]), mesh.faces)


def test_geodesics_on_a_sphere_are_its_arcs():
    graph = GeodesicGraph.over(
        Cloud((sphere := trimesh.creation.icosphere(4)).vertices, sphere.faces)
    )
    arcs = np.arccos((graph.points[:5] @ graph.points.T).clip(-1, 1))
    np.testing.assert_allclose(graph.distances(np.arange(5)), arcs, rtol=0.05, atol=0.1)
    assert graph.areas.sum() == pytest.approx(4 * np.pi, rel=0.12)


def test_the_patches_of_a_sphere_have_the_area_and_centroid_of_its_caps():
    """Its area between two distances from a point is that of a flat ring, by Archimedes."""
    features = patch_features(trimesh.creation.icosphere(4).vertices).mean(axis=0)
    radii = np.array([0.04, 0.06, 0.09, 0.135, 0.2]) * np.sqrt(4 * np.pi)
    np.testing.assert_allclose(np.exp(features[1:5]), np.pi / 2, rtol=0.12)  # as for `areas` above
    np.testing.assert_allclose(features[6:10], radii[1:] / 6, rtol=0.06)


def test_a_mesh_whose_ends_touch_has_no_short_cut():
    graph = GeodesicGraph.over(bent_tube(2 * np.pi - 0.01))
    assert graph.distances(np.arange(50)).max() * graph.scale > 8


@given(st.integers(0, 10_000), st.booleans())
def test_the_kernel_is_positive_semi_definite(seed, rigid):
    mixes = np.random.default_rng(seed).dirichlet(np.full(len(described()), 0.2), 40) @ described()
    matrix = kernel(mixes, mixes, rigid)
    assert np.linalg.eigvalsh(matrix).min() > -1e-12
    assert (matrix == matrix.T).all() and (matrix.diagonal() == 1).all()


def test_it_ignores_rotation_scale_order_and_density():
    rotation = Rotation.random(random_state=0).as_matrix()
    moved = [torch.from_numpy(1000 * points[::-1] @ rotation + 5e6) for points in solids()]
    for changed, least in ((moved, 0.95), (solids(3000), 0.85)):
        matrix = kernel(descriptors(changed), described(), rigid=False)
        assert matrix.argmax(axis=1).tolist() == list(range(len(matrix)))
        assert np.median(matrix.diagonal()) > least > 2 * np.median(matrix)


def test_a_sparse_cloud_finds_its_own_mesh_and_noise_finds_none():
    rng = np.random.default_rng(0)
    meshes = [assembly(rng) for _ in range(6)]
    clouds = [rng.permutation(sample_surface(m.points, m.faces, 9000))[:1000] for m in meshes]
    matrix = skelight.similarity([*clouds, rng.random((3000, 3))], meshes)
    assert matrix[:-1].argmax(axis=1).tolist() == list(range(6))
    assert np.median(matrix.diagonal()) > 0.85 and matrix[-1].max() < 0.3


def test_only_rigid_sees_bending_and_size():
    straight = bent_tube(0.01)
    shapes = [straight, bent_tube(4), Cloud(2 * straight.points, straight.faces)]
    assert skelight.similarity(shapes)[0].min() > 0.7
    assert skelight.similarity(shapes, rigid=True)[0, 1:].max() < 0.3


def test_a_cloud_of_a_person_in_another_pose_is_the_nearest(body_bank):
    rng, shapes = np.random.default_rng(0), []
    for person in (Person(body_bank, row) for row in range(6) for _ in range(3)):
        posed = person.posed(random_pose(rng, *person.t_posed(), np.empty(0)), rng.random(2))
        shapes.append(sample_surface(posed.vertices, posed.faces, 12_000))
    rows = np.vstack([descriptors(shapes), described()])
    matrix = kernel(rows, rows, rigid=False) - np.eye(len(rows))
    assert np.mean(matrix[:18].argmax(axis=1) // 3 == np.arange(18) // 3) > 0.88


@pytest.mark.parametrize(
    "sources", ["a.ply", np.zeros((50, 3)), [], [np.zeros((50, 3))], ["gone.ply"]]
)
def test_mistakes_get_a_message(sources):
    with pytest.raises(SkelightError):
        skelight.similarity(sources)


def test_compare_writes_its_files_caches_and_survives_a_bad_file(cli, monkeypatch, capsys):
    Path("shapes").mkdir()
    for name, points in (("rod", solids()[1]), ("shell", solids()[5]), ("plate", solids()[2])):
        np.save(f"shapes/{name}.npy", points)
    np.save("=new.npy", solids()[5][:5000] * 3)
    cli("compare shapes =new.npy --jobs 1")
    first = table("comparison/similarity.csv")
    assert list(first[0])[-1] == first[-1]["similarity of"] == "'=new.npy"
    expected = skelight.similarity([*sorted(Path("shapes").iterdir()), "=new.npy"])
    np.testing.assert_array_equal(np.float64([list(row.values())[1:] for row in first]), expected)
    assert Path("comparison/similarity.png").stat().st_size > 5000

    calls, describe = [], descriptor.describe
    monkeypatch.setattr(descriptor, "describe", lambda cloud: calls.append(1) or describe(cloud))
    Path("shapes/bad.ply").write_text("nonsense")
    np.save("shapes/plate.npy", solids()[3])
    with pytest.raises(SystemExit):
        cli("compare =new.npy --against shapes =new.npy --top 2 --jobs 1")
    assert "bad.ply" in capsys.readouterr().err and len(calls) == 1
    rows = table("comparison/neighbours.csv")
    assert len(rows) == 2 and rows[0]["neighbour"] == "shapes/shell.npy"

    Path("comparison/neighbours.csv").write_text("my own notes")
    with pytest.raises(SystemExit, match="would be lost"):
        cli("compare =new.npy")
