"""Write, then read with something other than the code that wrote."""

import json
import struct
import warnings
from pathlib import Path

import jsonschema
import networkx
import numpy as np
import pytest
import trimesh
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from matplotlib.image import imread

import skelight
from skelight import Cloud, Skeleton
from skelight.errors import LeftOutWarning
from skelight.io.folders import is_skeleton_file
from tests.support.known import SAPLING, counts, table, torus, tubes

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/skeleton.schema.json").read_text())
MAP = np.array([512345.678, 5412345.678, 321.0])
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@st.composite
def skeletons(draw):
    """Any graph with any triangles, in any unit, perhaps at map coordinates."""
    rng, count = np.random.default_rng(draw(st.integers(0, 1 << 30))), draw(st.integers(1, 12))
    scale, offset = draw(st.sampled_from([(1e-6, 0), (1, 0), (1, MAP), (1000, 0)]))
    faces = [sorted(rng.permutation(count)[:3]) for _ in range(rng.integers(3) * (count > 2))]
    edges = {(a, b) for a, b in np.sort(rng.integers(count, size=(count, 2))) if a != b}
    edges |= {(face[a], face[b]) for face in faces for a, b in ((0, 1), (1, 2), (0, 2))}
    nodes = rng.normal(size=(count, 3)) * scale + offset
    return Skeleton(nodes, rng.random(count) * scale, sorted(edges), faces)


@pytest.fixture(scope="module")
def plant():
    cloud = Cloud(tubes(*SAPLING, count=6000) + MAP)
    return skelight.extract(cloud), cloud


def ply_elements(path):
    with path.open("rb") as file:
        found = trimesh.exchange.ply.load_ply(file)["metadata"]["_ply_raw"]
    return {name: element["data"] for name, element in found.items() if element["length"]}


@in_one_folder
@given(skeletons())
def test_json(tmp_path, skeleton):
    skeleton.save(tmp_path / "s.json")
    document = json.loads((tmp_path / "s.json").read_text())
    jsonschema.validate(document, SCHEMA)
    for name in ("nodes", "radii", "edges", "faces"):
        assert document[name] == getattr(skeleton, name).tolist()
        assert document[name] == getattr(Skeleton.load(tmp_path / "s.json"), name).tolist()


def test_a_curve_skeletons_json_gives_the_same_tables(tmp_path, plant):
    plant[0].save(tmp_path / "s.json")
    jsonschema.validate(json.loads((tmp_path / "s.json").read_text()), SCHEMA)
    for name in ("summary", "branches", "cylinders"):
        again = Skeleton.load(tmp_path / "s.json").measure()
        assert getattr(again, name) == getattr(plant[0].measure(), name)


@in_one_folder
@given(skeletons())
def test_ply(tmp_path, skeleton):
    skeleton.save(tmp_path / "s.ply")
    found = ply_elements(tmp_path / "s.ply")
    balls = np.column_stack([found["vertex"][name] for name in ("x", "y", "z", "radius")])
    np.testing.assert_array_equal(balls, skeleton.balls)
    for name, links in (("edge", skeleton.edges), ("face", skeleton.faces)):
        if len(links):
            columns = np.column_stack(list(found[name].values()))
            np.testing.assert_array_equal(columns.reshape(links.shape), links)


@in_one_folder
@given(skeletons(), st.sampled_from([("obj", "l", 1, 3), ("ma", "e", 0, 4)]))
def test_obj_and_ma(tmp_path, skeleton, layout):
    suffix, edge, first, width = layout
    skeleton.save(tmp_path / f"s.{suffix}")
    lines = [line.split() for line in (tmp_path / f"s.{suffix}").read_text().splitlines()]
    found = {k: np.array([w[1:] for w in lines if w[0] == k], float) for k in ("v", edge, "f")}
    assert found["v"].tolist() == skeleton.balls[:, :width].tolist()
    assert (found[edge] - first).tolist() == skeleton.edges.tolist()
    assert (found["f"] - first).tolist() == skeleton.faces.tolist()
    if suffix == "ma":
        assert list(map(int, lines[0])) == list(map(len, found.values()))


@in_one_folder
@given(skeletons())
def test_swc_is_a_spanning_forest_and_says_what_it_left_out(tmp_path, skeleton):
    with warnings.catch_warnings(record=True, action="always") as caught:
        skeleton.save(tmp_path / "s.swc")
    rows = np.loadtxt(tmp_path / "s.swc", ndmin=2)
    assert (rows[:, 0] == np.arange(len(rows)) + 1).all() and (rows[:, 6] < rows[:, 0]).all()
    assert rows[:, 1].tolist() == [1] + [3] * (len(rows) - 1)  # MorphIO refuses a second soma
    nodes = [skeleton.balls.tolist().index(ball) for ball in rows[:, 2:6].tolist()]
    links = {frozenset((nodes[n], nodes[int(p) - 1])) for n, p in enumerate(rows[:, 6]) if p > 0}
    assert links <= set(map(frozenset, skeleton.edges.tolist()))
    assert len(links) == len(skeleton.nodes) - counts(skeleton)[0]
    lost = len(skeleton.edges) - len(links)
    assert (f"loops ({lost})" in (tmp_path / "s.swc").read_text()) == (lost > 0) == bool(caught)


def test_swc_opens_a_ring_at_one_edge(tmp_path):
    ring = skelight.extract(torus(1, 0.08, 6000)[0])
    with pytest.warns(LeftOutWarning, match=r"loops \(1\)"):
        ring.save(tmp_path / "s.swc")
    assert len(np.loadtxt(tmp_path / "s.swc")) == len(ring.nodes)


def glb_corners(path):
    """Per object, the corners of its points, lines or triangles, by the specification."""
    data = path.read_bytes()
    magic, version, size, text = struct.unpack_from("<4sIII", data)
    assert (magic, version, size) == (b"glTF", 2, len(data))
    tree, found = json.loads(data[20 : 20 + text]), {}

    def values(number):
        accessor = tree["accessors"][number]
        start = 28 + text + tree["bufferViews"][accessor["bufferView"]].get("byteOffset", 0)
        dtype = {5125: "<u4", 5126: "<3f4"}[accessor["componentType"]]
        return np.frombuffer(data, dtype, accessor["count"], start + accessor.get("byteOffset", 0))

    for node in (node for node in tree["nodes"] if "mesh" in node):
        (part,) = tree["meshes"][node["mesh"]]["primitives"]
        corners = (
            values(part["attributes"]["POSITION"]) + np.array(node.get("matrix", [0.0] * 16))[12:15]
        )
        corners = corners[values(part["indices"])] if "indices" in part else corners
        found[node["name"]] = corners.reshape(-1, {0: 1, 1: 2, 4: 3}[part["mode"]], 3)
    return found


@in_one_folder
@given(skeletons())
def test_glb(tmp_path, skeleton):
    skeleton.save(tmp_path / "s.glb")
    found, close = glb_corners(tmp_path / "s.glb"), 1e-5 * np.ptp(skeleton.nodes, axis=0).max()
    every = np.arange(len(skeleton.nodes))[:, None]
    for name, links in (("nodes", every), ("axes", skeleton.edges), ("sheets", skeleton.faces)):
        if len(links):
            np.testing.assert_allclose(found[name], skeleton.nodes[links], rtol=0, atol=close)


def test_the_glbs_tubes_have_the_plants_surface(tmp_path, plant):
    plant[0].save(tmp_path / "s.glb")
    area = sum(2 * np.pi * r * np.linalg.norm(np.subtract(*path)) for path, r in SAPLING)
    found = trimesh.triangles.area(glb_corners(tmp_path / "s.glb")["tubes"]).sum()
    assert found == pytest.approx(area, rel=0.1)


@in_one_folder
@given(skeletons())
def test_tables_and_graphs(tmp_path, skeleton):
    for name in ("nodes", "edges"):
        skeleton.save(tmp_path / f"s.{name}.csv")
    rows = table(tmp_path / "s.nodes.csv")
    assert [
        [float(r[k]) for k in ("x", "y", "z", "radius")] for r in rows
    ] == skeleton.balls.tolist()
    edges = [[int(r["start_node"]), int(r["end_node"])] for r in table(tmp_path / "s.edges.csv")]
    assert edges == skeleton.edges.tolist()
    graph, data = skeleton.to_networkx(), skeleton.to_pyg()
    assert sorted(map(sorted, graph.edges)) == edges
    assert [list(p) for _, p in graph.nodes(data="position")] == skeleton.nodes.tolist()
    assert networkx.number_connected_components(graph) == counts(skeleton)[0]
    assert data.validate() and data.is_undirected() and data.num_edges == 2 * len(edges)
    assert data.pos.tolist() == skeleton.nodes.tolist()


def test_a_plants_tables_add_up(tmp_path, plant):
    found = {}
    for name in ("summary", "branches", "cylinders"):
        plant[0].save(tmp_path / f"s.{name}.csv")
        found[name] = table(tmp_path / f"s.{name}.csv")
    for column in ("length", "volume"):
        totals = [sum(float(row[column]) for row in rows) for rows in found.values()]
        assert totals == pytest.approx([totals[0]] * 3)
    assert plant[0].to_networkx().size("length") == pytest.approx(
        float(found["summary"][0]["length"])
    )
    for row in found["cylinders"][1:]:
        parent = found["cylinders"][int(row["parent"])]
        assert [row[f"start_{a}"] for a in "xyz"] == [parent[f"end_{a}"] for a in "xyz"]


def test_the_labelled_cloud(tmp_path, plant):
    skeleton, cloud = plant
    skeleton.save(tmp_path / "s.labels.ply", cloud)
    found = ply_elements(tmp_path / "s.labels.ply")["vertex"]
    np.testing.assert_array_equal(np.column_stack([found[axis] for axis in "xyz"]), cloud.points)
    np.testing.assert_array_equal(found["label"], skeleton.survey.labels)
    np.testing.assert_array_equal(found["branch"], skeleton.survey.point_branches)
    Skeleton(MAP + [[0, 0, 0], [0, 0, 1]], [0.1, 0.1]).save(tmp_path / "s.labels.ply", cloud)
    nodes = ply_elements(tmp_path / "s.labels.ply")["vertex"]["node"]
    np.testing.assert_array_equal(nodes, cloud.points[:, 2] > MAP[2] + 0.5)


def test_the_picture_shows_each_branch(tmp_path, plant):
    plant[0].save(tmp_path / "s.png", plant[1])
    pixels = (255 * imread(tmp_path / "s.png")[..., :3]).round().reshape(-1, 3)
    colours, sizes = np.unique(pixels[np.ptp(pixels, axis=1) > 100], axis=0, return_counts=True)
    common = colours[sizes > 60]
    is_alike = np.abs(common - common[:, None]).max(axis=2) <= 1  # antialiasing rounds either way
    assert len(np.unique(is_alike, axis=0)) == len(SAPLING)


@pytest.mark.parametrize("suffix", [".ply", ".labels.ply", ".obj", ".glb", ".csv", ".nodes.csv"])
def test_what_could_be_read_as_a_scan_is_recognised_as_ours(tmp_path, plant, suffix):
    plant[0].save(tmp_path / f"s{suffix}", plant[1])
    assert is_skeleton_file(tmp_path / f"s{suffix}")
