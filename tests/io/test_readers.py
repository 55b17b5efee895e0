import struct
import tracemalloc
import warnings

import laspy
import lzf
import numpy as np
import pytest
import trimesh
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skelight import SkelightError, read
from skelight.io import READERS, limits

POINTS = np.array(
    [[512345.125, 5e6, 1.5], [512346.5, 5000001.25, -2], [3, 4.75, 5], [6, 7, 8.5], [2, 1, 0]]
)
POLYGONS = [[0, 1, 2], [0, 1, 3, 4]]
TRIANGLES = [[0, 1, 2], [0, 1, 3], [0, 3, 4]]
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def rows(template, points=POINTS):
    return "".join(template.format(x=x, y=y, z=z, n=n) + "\n" for n, (x, y, z) in enumerate(points))


def ply(encoding):
    header = (
        f"ply\nformat {encoding} 1.0\ncomment end_header\nelement vertex 5\nproperty uchar red\n"
        "property double x\nproperty double y\nproperty double z\nelement face 2\n"
        "property list uchar int vertex_indices\nproperty short flags\nend_header\n"
    ).encode()
    if encoding == "ascii":
        return header + (rows("9 {x} {y} {z}") + "3 0 1 2 7\n4 0 1 3 4 7\n").encode()
    order = ">" if "big" in encoding else "<"
    body = [struct.pack(f"{order}B3d", 9, *point) for point in POINTS]
    body += [struct.pack(f"{order}B{len(p)}ih", len(p), *p, 7) for p in POLYGONS]
    return header + b"".join(body)


def pcd(encoding):
    points = np.vstack([POINTS, [np.nan] * 3])
    header = (
        "# .PCD\nVERSION .5\nFIELDS x y z hist\nSIZE 8 8 8 8\nTYPE F F F F\nCOUNT 1 1 1 2\n"
        f"WIDTH 3\nHEIGHT 2\nPOINTS 6\nDATA {encoding}\n"
    ).encode()
    if encoding == "ascii":
        return header + rows("{x} {y} {z} 0 0", points).encode()
    if encoding == "binary":
        return header + np.hstack([points, np.zeros((6, 2))]).tobytes()
    plain = points.T.tobytes() + bytes(96)
    packed = lzf.compress(plain)
    return header + struct.pack("<II", len(packed), len(plain)) + packed


MESHES = {
    "ascii.ply": ply("ascii"),
    "crlf.ply": ply("ascii").replace(b"\n", b"\r\n"),
    "little.PLY": ply("binary_little_endian"),
    "big.ply": ply("binary_big_endian"),
    "glued.off": ("OFF5 2 0\n" + rows("{x} {y} {z}") + "3 0 1 2\n4 0 1 3 4\n").encode(),
    "coloured.off": (
        "COFF\n# c\n5 2\n\n" + rows("{x} {y} {z} 1 1 1") + "3 0 1 2 9\n4 0 1 3 4\n"
    ).encode(),
}
CLOUDS = {f"{encoding}.pcd": pcd(encoding) for encoding in ("ascii", "binary", "binary_compressed")}
CLOUDS["plain.csv"] = ("x,y,z\n" + rows("{x},{y},{z}")).encode()


def saved(folder, name, data):
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder / name


@pytest.mark.parametrize("name", MESHES | CLOUDS)
def test_every_spelling_gives_the_same_shape(tmp_path, name):
    cloud = read(saved(tmp_path, name, (MESHES | CLOUDS)[name]))
    np.testing.assert_array_equal(cloud.points, POINTS)
    assert cloud.faces.tolist() == TRIANGLES if name in MESHES else cloud.faces is None


@pytest.mark.parametrize("suffix", ["ply", "obj", "off", "stl", "glb"])
def test_meshes_that_trimesh_wrote(tmp_path, suffix):
    trimesh.creation.box([1, 2, 3]).export(tmp_path / f"box.{suffix}")
    cloud = read(tmp_path / f"box.{suffix}")
    assert trimesh.Trimesh(cloud.points, cloud.faces).volume == pytest.approx(6)


def test_a_scenes_transforms_are_applied(tmp_path):
    scene = trimesh.Scene()
    for shift in (0, 10):
        scene.add_geometry(
            trimesh.creation.box(),
            transform=trimesh.transformations.translation_matrix([shift, 0, 0]),
        )
    scene.export(tmp_path / "two.glb")
    assert np.ptp(read(tmp_path / "two.glb").points, axis=0).tolist() == [11, 1, 1]


@pytest.mark.parametrize("suffix", ["las", "laz"])
def test_las_keeps_map_coordinates_and_notices_a_cut(tmp_path, suffix):
    path, las = tmp_path / f"a.{suffix}", laspy.create()
    las.header.scales, las.header.offsets = [0.001] * 3, [5e5, 5e6, 0]
    las.x, las.y, las.z = POINTS[:2].T
    las.write(path)
    np.testing.assert_allclose(read(path).points, POINTS[:2], rtol=0, atol=1e-6)
    path.write_bytes(path.read_bytes()[:-34])
    with pytest.raises(SkelightError, match=path.name):
        read(path)


def test_a_missing_texture_or_material_file_is_no_fault(tmp_path):
    mesh = "usemtl bark\n" + rows("v {x} {y} {z}") + "vt 0 0\nf 1/1 2/1 3/1\nf 1/1 2/1 4/1 5/1\n"
    saved(tmp_path, "here.mtl", "newmtl bark\nmap_Kd gone.png\n")
    for library in ("here.mtl", "gone.mtl"):
        cloud = read(saved(tmp_path, "a.obj", f"mtllib {library}\n{mesh}"))
        assert len(cloud.faces) == 3 and sorted(cloud.points.tolist()) == sorted(POINTS.tolist())


def boastful(suffix, folder, claim):
    """A small file whose header claims that many points or triangles."""
    path = folder / f"a.{suffix}"
    if suffix in ("las", "laz"):
        las = laspy.create(file_version="1.2")
        las.x, las.y, las.z = np.ones((3, 5))
        las.write(path)
        return path.read_bytes()[:107] + struct.pack("<I", claim) + path.read_bytes()[111:]
    if suffix == "npy":
        np.save(path, POINTS)
        return path.read_bytes().replace(b"(5, 3), }" + b" " * 8, b"(%d, 3), }" % claim)
    return {
        "ply": ply("binary_little_endian").replace(b"vertex 5", b"vertex %d" % claim),
        "pcd": pcd("binary_compressed").replace(b"POINTS 6", b"POINTS %d" % claim),
        "off": MESHES["glued.off"].replace(b"OFF5", b"OFF%d" % claim),
        "pts": f"{claim}\n" + rows("{x} {y} {z}"),
        "stl": bytes(80) + struct.pack("<I", claim) + bytes(100),
    }[suffix]


@pytest.mark.parametrize("suffix", ["las", "laz", "npy", "ply", "pcd", "off", "pts", "stl"])
def test_a_header_that_claims_too_much_is_refused_without_allocating_it(tmp_path, suffix):
    path = saved(tmp_path, f"a.{suffix}", boastful(suffix, tmp_path, 150_000_000))
    tracemalloc.start()
    try:
        with pytest.raises(SkelightError, match=r"cut off|cannot be read as LAZ"):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 1e8
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["big.ply", "glued.off", "binary.pcd", "plain.csv"])
def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "MOST_POINTS", 4)
    with pytest.raises(SkelightError, match=r"over 4 .*, the limit"):
        read(saved(tmp_path, name, (MESHES | CLOUDS)[name]))


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.xlsx", "x", "the known ones are .asc"),
        ("a.ply", "", "empty"),
        ("a.ply", ply("ascii")[:-45], "cut off"),
        ("a.ply", ply("binary_big_endian")[:-3], "cut off"),
        ("a.ply", ply("binary_big_endian").replace(b"vertex 5", b"vertex 9999999999"), "cut off"),
        ("a.pcd", pcd("binary")[:-8], "cut off"),
        ("a.off", "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 9\n", "vertex outside"),
        ("a.glb", "not a model", "cannot be read as GLB"),
    ],
)
def test_bad_files_are_named_with_their_cause(tmp_path, name, data, cause):
    with pytest.raises(SkelightError, match=rf"{name}: .*{cause}"):
        read(saved(tmp_path, name, data))


@settings(in_one_folder, max_examples=50)
@given(
    name=st.sampled_from(list(MESHES | CLOUDS)),
    place=st.integers(0, 400),
    junk=st.binary(max_size=4),
)
def test_damage_gives_a_cloud_or_a_message(tmp_path, name, place, junk):
    data = (MESHES | CLOUDS)[name]
    place %= len(data)
    try:
        with warnings.catch_warnings(action="ignore"):
            cloud = read(saved(tmp_path, name, data[:place] + junk + data[place + 2 :]))
    except SkelightError as error:
        assert name in str(error)
    else:
        assert np.isfinite(cloud.points).all() and len(cloud.points) <= 14


def write_cloud(points, path):
    """By other libraries, or for PCD by its description."""
    match path.suffix.lower():
        case ".npy" | ".npz" as suffix:
            with path.open("wb") as file:
                (np.save if suffix == ".npy" else np.savez_compressed)(file, points)
        case ".las" | ".laz":
            las = laspy.create()
            las.header.scales, las.header.offsets = [1 / 64] * 3, [0, 0, 0]
            las.x, las.y, las.z = points.T
            las.write(path)
        case ".pcd":
            header = f"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS {len(points)}\nDATA binary\n"
            path.write_bytes(header.encode() + points.astype("<f4").tobytes())
        case suffix if READERS[suffix] is READERS[".xyz"]:
            np.savetxt(path, points, delimiter="," if suffix == ".csv" else " ")
        case _:
            faces = np.arange(len(points)).reshape(-1, 3)
            trimesh.Trimesh(points, faces, process=False).export(path)


@pytest.mark.parametrize("suffix", sorted(READERS.keys() - {".e57", ".fbx"}))
@settings(in_one_folder, max_examples=3)
@given(seed=st.integers(0, 1 << 30), triangles=st.integers(1, 30), upper=st.booleans())
def test_clouds_come_back(tmp_path, suffix, seed, triangles, upper):
    points = np.random.default_rng(seed).integers(-1 << 20, 1 << 20, (3 * triangles, 3)) / 64
    write_cloud(points, path := tmp_path / f"a{suffix}")
    path = path.replace(path.with_suffix(suffix.upper() if upper else suffix))
    np.testing.assert_array_equal(read(path).points, points)
