"""What scanners write: LAS, E57 and Gaussian splats, and coordinates on a map."""

import laspy
import numpy as np
import pye57
import pyproj
import pytest
from laspy.vlrs.known import GeoKeyDirectoryVlr, GeoKeyEntryStruct, WktCoordinateSystemVlr
from pye57 import libe57

from skelight import SkelightError, read
from skelight.io.sources import as_cloud

RNG = np.random.default_rng(0)
TREE = RNG.normal(size=(300, 3)) * [1, 1, 4]
UTM = np.array([5e5, 5.4e6, 100])


def las(folder, points, crs=None, keys=None, point_format=6):
    header = laspy.LasHeader(point_format=point_format)
    header.offsets, header.scales = points.min(axis=0), np.ptp(points, axis=0) / 1e8
    header.add_extra_dim(laspy.ExtraBytesParams("treeID", "u2"))
    if crs:
        header.vlrs.append(WktCoordinateSystemVlr(pyproj.CRS(crs).to_wkt()))
    if keys:
        header.vlrs.append(directory := GeoKeyDirectoryVlr())
        directory.geo_keys = [GeoKeyEntryStruct(key, 0, 1, code) for key, code in keys.items()]
        directory.geo_keys_header.number_of_keys = len(keys)
    data = laspy.LasData(header)
    data.xyz, data.treeID = points, np.arange(len(points))
    data.withheld = np.arange(len(points)) % 3 == 0
    data.write(folder / "a.las")
    return folder / "a.las"


@pytest.mark.parametrize("point_format", [3, 6])
def test_withheld_points_are_dropped_and_the_rest_know_their_records(
    tmp_path, monkeypatch, point_format
):
    monkeypatch.setattr("skelight.io.las._BLOCK", 128)
    cloud = read(las(tmp_path, TREE, point_format=point_format), attributes=["treeid"])
    kept = [row for row in range(len(TREE)) if row % 3]
    np.testing.assert_allclose(cloud.points, TREE[kept], atol=1e-6)
    assert cloud.rows.tolist() == cloud.attributes["treeid"].tolist() == kept
    assert len(cloud.attributes["classification"]) == len(kept)
    assert cloud.unit is cloud.crs is None


@pytest.mark.parametrize(
    ("crs", "keys", "unit", "code"),
    [
        ("EPSG:25832", None, "m", 25832),
        ("EPSG:2263", None, "us-ft", 2263),
        ("EPSG:4326", None, None, None),  # which the coordinates belie
        (None, {1024: 1, 3072: 25832, 4099: 9001}, "m", 25832),
        (None, {1024: 1, 2048: 4269, 3072: 32767, 3076: 9002}, "ft", None),
    ],
)
def test_the_crs_gives_the_unit(tmp_path, crs, keys, unit, code):
    origin = [1e6, 2e5, 0] if crs == "EPSG:2263" else UTM
    cloud = read(las(tmp_path, TREE + origin, crs, keys))
    assert cloud.unit == unit and (cloud.crs and pyproj.CRS(cloud.crs).to_epsg()) == code


@pytest.mark.parametrize(
    ("points", "crs", "keys", "cause"),
    [
        (TREE / [7e4, 1e5, 1] + [8.5, 47.3, 400], None, None, "degrees"),
        (TREE / [50, 50, 1] + [-70, -33, 400], "EPSG:4326", None, "degrees"),
        (TREE + [1e6, 8.4e6, 0], "EPSG:3857", None, "distorts lengths there by 100%"),
        (TREE + [4e6, 6e5, 4.9e6], "EPSG:4978", None, "Earth-centred"),
        (TREE + [1e6, 2e5, 0], "EPSG:2263+5703", None, "different units"),
        (TREE + UTM, None, {3072: 25832, 4099: 9002}, "different units"),
    ],
)
def test_a_frame_with_false_lengths_is_refused(tmp_path, points, crs, keys, cause):
    with pytest.raises(SkelightError, match=cause):
        read(las(tmp_path, points, crs, keys))


def test_float32_is_refused_only_where_it_has_ruined_the_scan():
    rng = np.random.default_rng(1)
    airborne = rng.random((2000, 3)) * [300, 300, 30]
    stems = rng.normal(size=(9000, 3)) * [0.1, 0.1, 1] + np.repeat(airborne[:30], 300, axis=0)
    for ruined in (TREE + UTM, stems + UTM):
        as_cloud(ruined)
        for kind in (np.float32, np.float64):
            with pytest.raises(SkelightError, match=r"float32, .* holds y only to 0\.5"):
                as_cloud(ruined.astype(np.float32).astype(kind))
    for whole in (airborne + UTM, TREE + 1000, np.argwhere(np.ones((4, 4, 4))) + UTM):
        assert len(as_cloud(whole.astype(np.float32)).points) == len(whole)


def test_e57_scans_are_placed_by_their_poses(tmp_path):
    x, y, z = TREE.T
    invalid = (np.arange(len(TREE)) < 10).astype("b")
    with pye57.E57(str(tmp_path / "a.e57"), "w") as file:
        file.write_scan_raw(
            {"cartesianX": x, "cartesianY": y, "cartesianZ": z, "cartesianInvalidState": invalid},
            translation=UTM,
        )
        file.write_scan_raw(  # a quarter turn about z
            {"cartesianX": y, "cartesianY": -x, "cartesianZ": z},
            rotation=np.sqrt([0.5, 0, 0, 0.5]),
            translation=UTM,
        )
    cloud = read(tmp_path / "a.e57")
    np.testing.assert_allclose(cloud.points - UTM, np.r_[TREE[10:], TREE], atol=1e-5)
    assert cloud.unit == "m" and cloud.crs is None
    (tmp_path / "a.e57").write_bytes((tmp_path / "a.e57").read_bytes()[:3000])
    with pytest.raises(SkelightError, match="cannot be read as E57"):
        read(tmp_path / "a.e57")
    assert (tmp_path / "a.e57").exists()


def test_e57_in_polar_coordinates_with_a_crs_and_its_pose_in_another_order(tmp_path):
    polar = {"sphericalRange": 2.0, "sphericalAzimuth": np.pi / 2, "sphericalElevation": np.pi / 6}
    image = libe57.ImageFile(str(tmp_path / "a.e57"), "w")

    def structure(**children):
        node = libe57.StructureNode(image)
        for name, child in children.items():
            node.set(name, libe57.FloatNode(image, child) if isinstance(child, float) else child)
        return node

    points = libe57.CompressedVectorNode(image, structure(**polar), libe57.VectorNode(image, True))
    pose = structure(rotation=structure(x=1.0, y=0.0, z=0.0, w=0.0))  # half a turn about x
    image.root().set("coordinateMetadata", libe57.StringNode(image, "EPSG:25832"))
    image.root().set("data3D", scans := libe57.VectorNode(image, True))
    scans.append(structure(points=points, pose=pose))
    buffers, arrays = libe57.VectorSourceDestBuffer(), {k: np.array([v]) for k, v in polar.items()}
    for name, values in arrays.items():
        buffers.append(libe57.SourceDestBuffer(image, name, values, 1, True, True))
    writer = points.writer(buffers)
    writer.write(1)
    writer.close()
    image.close()
    cloud = read(tmp_path / "a.e57")
    np.testing.assert_allclose(cloud.points, [[0, -np.sqrt(3), -1]], atol=1e-9)
    assert pyproj.CRS(cloud.crs).to_epsg() == 25832


@pytest.mark.parametrize(("solid", "faint"), [(2.0, -3.0), (0.9, 0.03)])
def test_nearly_transparent_splats_are_no_surface(tmp_path, solid, faint):
    opacity = np.where(np.arange(len(TREE)) < 200, solid, faint)
    for field, count in (("scale_0", 200), ("organ", len(TREE))):
        header = (
            f"ply\nformat binary_little_endian 1.0\ncomment units mm\nelement vertex {len(TREE)}\n"
        )
        header += "".join(f"property double {name}\n" for name in (*"xyz", "opacity", field))
        body = np.c_[TREE, opacity, np.arange(len(TREE))].tobytes()
        (tmp_path / "a.ply").write_bytes(f"{header}end_header\n".encode() + body)
        cloud = read(tmp_path / "a.ply", columns="2,3,4", attributes=[field])
        np.testing.assert_array_equal(cloud.points, TREE[:count])
        assert cloud.attributes[field].tolist() == list(range(count)) and cloud.unit == "mm"
