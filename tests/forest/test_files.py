"""A forester's tables and files, and tiles as one scene."""

import csv
import json
from dataclasses import replace

import laspy
import numpy as np
import pytest
from pyproj import CRS
from scipy.spatial import ConvexHull

import skelight
from skelight.core.labels import Label
from skelight.errors import SkelightError
from skelight.forest import blocks, tiles
from skelight.forest.tiles import survey_tiles
from skelight.runtime.workers import Workers

UTM_33 = 32633
ORIGIN = np.array([500_000.0, 5_000_000.0, 300.0])  # on the zone's meridian, at 15° east


def write_las(path, points, epsg=UTM_33):
    header = laspy.LasHeader(point_format=6, version="1.4")
    header.scales, header.offsets = np.full(3, 0.001), ORIGIN
    header.add_crs(CRS(epsg))
    records = laspy.LasData(header)
    records.x, records.y, records.z = (points + ORIGIN).T
    records.intensity = np.arange(len(points)) % 1000
    records.withheld = np.arange(len(points)) == 5
    records.write(path)
    return path


def ground_area(stand):
    return ConvexHull(stand.points[stand.labels == Label.GROUND, :2]).volume


def table(skeleton, path):
    skeleton.save(path)
    with path.open() as file:
        return list(csv.DictReader(file))


def test_the_plots_totals_are_the_true_ones_in_any_unit(stand, plot):
    row, hectares = plot.inventory().plot[0], ground_area(stand) / 1e4
    basal_area = sum(np.pi / 4 * tree.diameter**2 for tree in stand.trees)
    assert row["stems_per_hectare"] == pytest.approx(4 / hectares, rel=0.05)
    assert row["basal_area_per_hectare"] == pytest.approx(basal_area / hectares, rel=0.05)
    in_feet = replace(plot, unit="ft").inventory().plot[0]
    assert in_feet["volume_per_hectare"] == pytest.approx(0.3048 * row["volume_per_hectare"])
    unknown = replace(plot, unit=None)
    assert unknown.inventory(1.3).plot == [row]
    assert unknown.inventory(2.0).plot[0]["stems_per_hectare"] is None


def test_lean_and_crown_base_are_the_generated_trees(stand, plot):
    for tree in stand.trees:
        row = min(plot.measure().summary, key=lambda row: abs(row["x"] - tree.foot[0]))
        trunk, weights = tree.cones[: tree.trunk_cones, :, :3], tree.volumes[: tree.trunk_cones]
        x, y, z = np.average(trunk.mean(axis=1), axis=0, weights=weights) - tree.foot
        assert row["lean"] == pytest.approx(np.degrees(np.arctan2(np.hypot(x, y), z)), abs=0.5)
        lowest = tree.cones[tree.trunk_cones :, :, 2].min() - tree.foot[2]
        assert row["crown_base"] == pytest.approx(lowest, abs=0.15 * tree.height)


def test_tables_survive_the_json_and_classes_sum_to_the_volume(plot, tmp_path):
    plot.save(tmp_path / "plot.json")
    loaded = skelight.Skeleton.load(tmp_path / "plot.json")
    assert loaded.measure().summary == plot.measure().summary
    rows = table(loaded, tmp_path / "plot.classes.csv")
    for tree in plot.measure().summary:
        own = [float(row["volume"]) for row in rows if int(row["object"]) == tree["object"]]
        assert sum(own) == pytest.approx(tree["trunk_volume"] + tree["branch_volume"])
    loaded.save(tmp_path / "plot.map.png")
    assert (tmp_path / "plot.map.png").read_bytes().startswith(b"\x89PNG")


def test_treeqsm_cylinders_start_where_their_parents_end(plot, tmp_path):
    rows = np.array([[*row.values()] for row in table(plot, tmp_path / "a.treeqsm.csv")], float)
    tree = rows[rows[:, 17] == 1]
    radii, lengths, starts, axes = tree[:, 0], tree[:, 1], tree[:, 2:5], tree[:, 5:8]
    parents, extensions = tree[:, 8:10].astype(int).T
    assert parents[0] == 0
    assert (starts + lengths[:, None] * axes)[parents[1:] - 1] == pytest.approx(starts[1:])
    assert (parents[extensions[extensions > 0] - 1] - 1 == np.flatnonzero(extensions)).all()
    assert np.pi * radii**2 @ lengths == pytest.approx(plot.measure().summary[1]["volume"])


def test_laz_keeps_the_inputs_records_and_geojson_is_in_degrees(stand, tmp_path):
    cloud = skelight.read(write_las(tmp_path / "plot.laz", stand.points[::3]))
    skeleton = skelight.extract(cloud)
    skeleton.save(tmp_path / "out.labels.laz", cloud)
    given, written = laspy.read(tmp_path / "plot.laz"), laspy.read(tmp_path / "out.labels.laz")
    assert written.header.parse_crs().to_epsg() == UTM_33
    assert all((written[name] == given[name]).all() for name in ("X", "Z", "intensity"))
    assert (np.delete(written["skelight_tree"], 5) == skeleton.survey.point_objects).all()
    assert np.isnan(written["skelight_height"][5])
    assert abs(np.nanmedian(written["skelight_height"][stand.labels[::3] == Label.GROUND])) < 0.03
    skeleton.save(tmp_path / "stems.geojson")
    features = json.loads((tmp_path / "stems.geojson").read_text())["features"]
    assert len(features) == 4
    assert features[0]["geometry"]["coordinates"] == pytest.approx([15, 45.1535], abs=2e-4)


def test_any_cloud_can_be_written_as_laz_but_only_with_trees(stand, plot, tmp_path):
    plot.save(tmp_path / "a.labels.laz", skelight.Cloud(stand.points))
    assert abs(laspy.read(tmp_path / "a.labels.laz").xyz - stand.points).max() < 1e-5
    with pytest.raises(SkelightError, match="--tree"):
        replace(plot, stand=None).save(tmp_path / "a.geojson")


@pytest.fixture
def quarters(stand, tmp_path):
    """Four tiles that meet at the middle of a stem."""
    points = stand.points[::2]
    places = (points[:, :2] > stand.trees[0].foot[:2]) @ [1, 2]
    return [write_las(tmp_path / f"{n}.laz", points[places == n]) for n in range(4)]


def test_tiles_give_each_tree_once_and_resume(stand, plot, quarters, tmp_path, monkeypatch):
    monkeypatch.setattr(tiles, "_BLOCK_POINTS", 1)  # the smallest blocks, which have most borders
    solve, solved = blocks.BlockSolver.__call__, []

    def failing_once(solver, block):
        solved.append(block)
        if len(solved) == 2:
            raise MemoryError
        solve(solver, block)

    monkeypatch.setattr(blocks.BlockSolver, "__call__", failing_once)
    with pytest.raises(SkelightError, match="MemoryError"):
        survey_tiles(quarters, tmp_path / "scratch", Workers(1))
    first_run = len(solved)
    scene = survey_tiles(quarters, tmp_path / "scratch", Workers(1))
    assert first_run > 2
    assert solved[first_run:] == [solved[1]]
    assert not list((tmp_path / "scratch").rglob("*.npy"))
    rows, whole = (sorted(s.measure().summary, key=lambda row: row["x"]) for s in (scene, plot))
    for name, tolerance in (("diameter", 0.02), ("height", 0.1), ("volume", 0.1)):
        assert [row[name] for row in rows] == pytest.approx([row[name] for row in whole], tolerance)
    assert (scene.unit, scene.stand.area) == ("m", pytest.approx(ground_area(stand), rel=0.05))
    feet = scene.nodes[scene.survey.roots]
    assert scene.stand.ground_levels(feet[:, :2]) == pytest.approx(feet[:, 2], abs=0.03)


def test_tiles_that_disagree_or_are_damaged_are_named(stand, quarters, tmp_path):
    other = write_las(tmp_path / "other.laz", stand.points[::500], epsg=32634)
    with pytest.raises(SkelightError, match=r"other\.laz differ"):
        survey_tiles([*quarters, other], tmp_path / "scratch", Workers(1))
    other.write_text("not a scan")
    with pytest.raises(SkelightError, match=r"other\.laz: cannot be read"):
        survey_tiles([*quarters, other], tmp_path / "scratch", Workers(1))
