"""A forester's tables and files, and tiles as one scene."""

import csv
import json
import struct
import subprocess
import sys
import time
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import laspy
import lazrs
import numpy as np
import pytest
from pyproj import CRS
from scipy.spatial import ConvexHull

import skelight
from skelight.core.labels import Label
from skelight.errors import SkelightError
from skelight.forest import tiles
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


def as_copc(path):
    """Rewrite a LAZ file as COPC 1.0: an octree whose root and eight children are LAZ chunks."""
    records = laspy.read(path)
    header, centre = records.header, (records.header.mins + records.header.maxs) / 2
    octants = np.where(np.arange(len(records)) % 50, (records.xyz > centre) @ [1, 2, 4], -1)
    nodes = {n: records.points.array[octants == n] for n in np.unique(octants)}
    zipped, file = lazrs.LazVlr.new_for_compression(6, 0, True), BytesIO()
    header.vlrs.insert(0, info := laspy.VLR("copc", 1, record_data=bytes(160)))
    header.vlrs.append(laspy.VLR("laszip encoded", 22204, record_data=bytes(zipped.record_data())))
    header.set_compressed(True)
    header.write_to(file)
    compressor = lazrs.LasZipCompressor(file, zipped)
    compressor.compress_chunks([node.tobytes() for node in nodes.values()])
    compressor.done()
    end, offset, page = file.seek(0, 2), file.seek(header.offset_to_point_data) + 8, b""
    for n, (count, size) in zip(nodes, lazrs.read_chunk_table(file, zipped), strict=False):
        key = (1, n & 1, n >> 1 & 1, n >> 2) if n >= 0 else (0, 0, 0, 0)
        page, offset = page + struct.pack("<4iQii", *key, offset, size, count), offset + size
    half = (header.maxs - centre).max()
    info.record_data = struct.pack("<5d2Q104x", *centre, half, 0.1, end + 60, len(page))
    header.start_of_first_evlr, header.number_of_evlrs = file.seek(end), 1
    file.write(struct.pack("<H16sHQ32x", 0, b"copc", 1000, len(page)) + page)
    file.seek(0)
    header.write_to(file)
    path.write_bytes(file.getvalue())
    with laspy.CopcReader.open(path) as reader:  # which goes by the octree, and so checks it
        assert len(reader.query(level=0)) == len(nodes[-1])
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
    cloud = skelight.read(write_las(tmp_path / "plot.laz", stand.points[::6]))
    skeleton = skelight.extract(cloud)
    skeleton.save(tmp_path / "out.labels.laz", cloud)
    given, written = laspy.read(tmp_path / "plot.laz"), laspy.read(tmp_path / "out.labels.laz")
    assert written.header.parse_crs().to_epsg() == UTM_33
    assert all((written[name] == given[name]).all() for name in ("X", "Z", "intensity"))
    assert (np.delete(written["skelight_tree"], 5) == skeleton.survey.point_objects).all()
    assert np.isnan(written["skelight_height"][5])
    assert abs(np.nanmedian(written["skelight_height"][stand.labels[::6] == Label.GROUND])) < 0.03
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
    """Four tiles that meet at the middle of a stem. The first is a COPC file."""
    points, folder = stand.points[::4], tmp_path / "tiles"
    folder.mkdir()
    places = (points[:, :2] > stand.trees[0].foot[:2]) @ [1, 2]
    files = [write_las(folder / f"{n}.laz", points[places == n]) for n in range(4)]
    return [as_copc(files[0]), *files[1:]]


def test_tiles_give_each_tree_once_and_resume_after_a_kill(stand, plot, quarters, cli, monkeypatch):
    monkeypatch.setattr(tiles, "_BLOCK_POINTS", 1)  # the smallest blocks, which have most borders
    line = "extract tiles --tiles --jobs 1"
    code = "from skelight.forest import tiles; tiles._BLOCK_POINTS = 1; import skelight.cli as c"
    with subprocess.Popen([sys.executable, "-c", f"{code}; c.main()", *line.split()]) as killed:
        while not (done := [*Path().rglob("block_*.npz")]):
            assert killed.poll() is None
            time.sleep(0.02)
        killed.kill()
    stamps = {file: file.stat().st_mtime_ns for file in [*done, *Path().rglob("tile-*.json")]}
    assert not Path("skeletons/tiles.json").exists()
    cli(line)
    assert {file: file.stat().st_mtime_ns for file in stamps} == stamps
    assert len([*Path().rglob("block_*.npz")]) > len(done)
    assert not [*Path().rglob("*.npy")]
    scene = skelight.Skeleton.load("skeletons/tiles.json")
    rows, whole = (sorted(s.measure().summary, key=lambda row: row["x"]) for s in (scene, plot))
    for name, tolerance in (("diameter", 0.02), ("height", 0.1), ("volume", 0.1)):
        assert [row[name] for row in rows] == pytest.approx([row[name] for row in whole], tolerance)
    assert (scene.unit, scene.stand.area) == ("m", pytest.approx(ground_area(stand), rel=0.05))
    feet = scene.nodes[scene.survey.roots]
    assert scene.stand.ground_levels(feet[:, :2]) == pytest.approx(feet[:, 2], abs=0.03)


def test_a_copc_file_is_read_whole_and_can_be_labelled(stand, plot, tmp_path):
    cloud = skelight.read(as_copc(write_las(tmp_path / "a.copc.laz", stand.points[:5000])))
    expected = np.sort(np.delete(stand.points[:5000], 5, axis=0) + ORIGIN, axis=0)
    assert abs(np.sort(cloud.points, axis=0) - expected).max() < 0.001
    numbers = np.arange(len(cloud.points)) % 4
    survey = replace(plot.survey, labels=numbers.astype(np.uint8), point_objects=numbers)
    replace(plot, survey=survey).save(tmp_path / "a.labels.laz", cloud)
    assert (laspy.read(tmp_path / "a.labels.laz")["skelight_tree"][cloud.rows] == numbers).all()


def test_tiles_that_disagree_or_are_damaged_are_named(stand, quarters, tmp_path):
    other = write_las(tmp_path / "other.laz", stand.points[::500], epsg=32634)
    with pytest.raises(SkelightError, match=r"other\.laz and .* differ"):
        survey_tiles([*quarters, other], tmp_path / "scratch", Workers(1))
    other.write_text("not a scan")
    with pytest.raises(SkelightError, match=r"other\.laz: cannot be read"):
        survey_tiles([*quarters, other], tmp_path / "scratch", Workers(1))
