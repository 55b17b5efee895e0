"""The geodesic kernel paper's complexes, densities and communities, against GUDHI and NetworkX."""

import json

import h5py
import networkx as nx
import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from skelight.datamodules import ModelNet40

from skelight.kernel.communities import community_matrix, fluid_communities
from skelight.kernel.complexes import one_skeleton
from skelight.kernel.densities import dissimilarities, geodesic_densities
from tests.support import kernel_twin
from tests.support.miniatures import write

KINDS = ["delaunay", "alpha", "cech", "rips", "witness"]
GRID = np.stack(np.meshgrid(*[np.arange(6.0)] * 3), axis=-1).reshape(-1, 3) / 10


def blob(seed, count=200):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(count, 3))
    return (
        points
        / np.linalg.norm(points, axis=1, keepdims=True)
        * rng.uniform(0.8, 1, (count, 1))
        * rng.uniform(0.2, 1, 3)
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_a_skeleton_is_gudhis(kind, seed):
    points = blob(seed)
    points[: seed * 20] += 0.6 * seed  # a cluster apart
    ours = one_skeleton(points, kind)
    graph, radius = kernel_twin.graph_of(points, kind, ours.points)
    assert ours.radius == pytest.approx(radius)
    assert {tuple(sorted(edge)) for edge in graph.edges} == {
        (a, b) for a, b in zip(*ours.links.nonzero(), strict=True) if a < b
    }


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "points",
    [
        GRID,
        GRID * [1, 1, 0],
        np.tile(blob(0), (3, 1)),
        np.vstack([GRID / 5, GRID / 5 + 0.8]),
        np.outer(np.arange(40), [0.01, 0.02, 0]),
    ],
    ids=["gridded", "flat", "duplicated", "disconnected", "a line"],
)
def test_awkward_clouds_work(kind, points):
    assert connected_components(one_skeleton(points, kind).links)[0] == 1
    matrix = community_matrix(points, kind)
    assert matrix.shape == (10, 10) and np.isfinite(matrix).all() and not matrix.diagonal().any()


def test_a_grids_alpha_skeleton_is_its_lattice():
    found = one_skeleton(GRID, "alpha")
    assert found.radius == pytest.approx(0.05, abs=0.0011) and found.links.nnz == 2 * 3 * 5 * 36


@given(st.integers(0, 10_000), st.integers(2, 60))
def test_densities_are_networkxs(seed, count):
    graph = nx.random_geometric_graph(count, 0.3, seed=seed)
    graph = nx.convert_node_labels_to_integers(
        graph.subgraph(max(nx.connected_components(graph), key=len))
    )
    ours = geodesic_densities(csr_array(nx.adjacency_matrix(graph, sorted(graph)), dtype=bool))
    np.testing.assert_allclose(ours, kernel_twin.densities_of(graph))


def test_equation_8_is_zero_between_equal_graphs():
    path = geodesic_densities(csr_array(nx.adjacency_matrix(nx.path_graph(9)), dtype=bool))
    assert dissimilarities([path, path]).tolist() == [[0, 0], [0, 0]]


def test_the_matrix_is_the_twins_on_the_same_communities():
    points = blob(4, 600)
    links = one_skeleton(points).links
    members = fluid_communities(links, 10, seed=3)
    communities = [set(np.flatnonzero(members == n).tolist()) for n in range(10)]
    np.testing.assert_allclose(
        community_matrix(points, seed=3),
        kernel_twin.community_matrix(points, communities),
        atol=1e-9,
    )
    assert (members != fluid_communities(links, 10, seed=4)).any()


def test_fluid_communities_are_as_modular_as_networkxs():
    links = one_skeleton(blob(5, 600)).links
    graph, ours, theirs = nx.from_scipy_sparse_array(links.astype(int)), [], []
    for seed in range(6):
        members = fluid_communities(links, 10, seed)
        ours.append(
            nx.community.modularity(graph, [np.flatnonzero(members == n) for n in range(10)])
        )
        theirs.append(
            nx.community.modularity(graph, nx.community.asyn_fluidc(graph, 10, seed=seed))
        )
    assert np.mean(ours) == pytest.approx(np.mean(theirs), abs=0.015)


def modelnet(root, edition):
    """Tall boxes: along Z in the meshes, and along Y in the other editions."""
    mesh = trimesh.creation.box([1, 2, 6])
    cloud = mesh.sample(300, seed=0)[:, [0, 2, 1]]
    for split, numbers in (("train", range(1, 4)), ("test", [4])):
        names = [(c, f"{c}_{n:04}") for c in ("night_stand", "vase") for n in numbers]
        if edition == "hdf5":
            write(
                root / f"ply_data_{split}_0_id2file.json",
                json.dumps([f"{c}/{n}.ply" for c, n in names]),
            )
            with h5py.File(root / f"ply_data_{split}0.h5", "w") as file:
                file["data"] = np.float32([cloud] * len(names))
        elif edition == "resampled":
            write(root / f"modelnet40_{split}.txt", "\n".join(name for _, name in names))
            for category, name in names:
                write(
                    root / category / f"{name}.txt",
                    "".join("{:.6f},{:.6f},{:.6f},0,1,0\n".format(*p) for p in cloud),
                )
        else:
            for category, name in names:
                write(
                    root / category / split / f"{name}.off",
                    mesh.export(file_type="off").replace("OFF\n", "OFF"),
                )


@pytest.mark.parametrize("edition", ["meshes", "hdf5", "resampled"])
def test_every_edition_of_modelnet_stands_on_y(tmp_path, edition):
    modelnet(tmp_path, edition)
    data = ModelNet40(root=str(tmp_path), points=256)
    assert [(s.id, s.category) for s in data.shapes("test")] == [
        ("night_stand_0004", "night_stand"),
        ("vase_0004", "vase"),
    ]
    assert [shape.category for shape in data.shapes("val")] == ["night_stand", "vase"]
    assert len(data.shapes("train")) == 4
    np.testing.assert_allclose(
        np.ptp(data.shapes("test")[0].points, axis=0), [1 / 3, 2, 2 / 3], atol=0.02
    )
