"""Text and NumPy tables: which columns are the coordinates, and how rows may be written."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skelight import SkelightError, read
from skelight.io.sources import as_cloud

RNG = np.random.default_rng(0)
COUNT = 40
POINTS = (RNG.normal(size=(COUNT, 3)) + [2, -1, 5]).round(5)
NORMALS = RNG.normal(size=(COUNT, 3))
EXTRAS = {
    ("id",): np.cumsum(RNG.integers(1, 4, COUNT)),
    ("key",): RNG.permutation(COUNT) + 0.0,
    ("time",): 3e5 + np.cumsum(RNG.random(COUNT)) / 1e3,
    ("organ",): RNG.integers(0, 3, COUNT),
    ("name",): RNG.choice(["leaf", "stem"], COUNT),
    ("x_pixel", "y_pixel"): RNG.integers(0, 640, (COUNT, 2)),
    ("R", "G", "B"): RNG.integers(0, 256, (COUNT, 3)),
    ("nx", "ny", "nz"): (NORMALS / np.linalg.norm(NORMALS, axis=1)[:, None]).round(5),
    ("intensity",): RNG.random(COUNT).round(3),
}
AXIS_NAMES = [
    ("x", "y", "z"),
    ("X [mm]", "Y [mm]", "Z [mm]"),
    ("Points:0", "Points:1", "Points:2"),
    ("Easting", "Northing", "Elevation"),
    ("pos_x", "pos_y", "pos_z"),
]
seeded = settings(
    max_examples=50, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def rows(template, points=POINTS):
    return "".join(template.format(x=x, y=y, z=z, n=n) + "\n" for n, (x, y, z) in enumerate(points))


def saved(folder, text, encoding="utf-8"):
    (folder / "a.txt").write_bytes(text.encode(encoding))
    return folder / "a.txt"


@st.composite
def spellings(draw):
    """A function that writes a table, with any header, in one of the ways that programs do."""
    delimiter = draw(st.sampled_from([" ", "   ", "\t", ",", ", ", ";", "|"]))
    mark = "." if "," in delimiter else draw(st.sampled_from(".,"))
    quote = draw(st.sampled_from(["", '"']))
    title = draw(st.sampled_from(["", "Plot 3 2024\n", "# seen 1 2 3\n\n", "Tree 7, 12.5 m\n"]))
    comment = draw(st.sampled_from(["", "# ", "//"]))
    ending = draw(st.sampled_from(["\n", "\r\n"]))
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))

    def write(folder, names, columns):
        def line(cells):
            return delimiter.join(f"{quote}{cell}{quote}" for cell in cells) + "\n"

        header = comment + line(names) if names else ""
        body = "".join(map(line, zip(*columns, strict=True))).replace(".", mark)
        return saved(folder, (title + header + body).replace("\n", ending), encoding)

    return write


def columns_of(extras):
    return [column for names in extras for column in EXTRAS[names].reshape(COUNT, -1).T]


some_extras = st.lists(st.sampled_from(list(EXTRAS)), unique=True, max_size=4)


@seeded
@given(spellings(), st.sampled_from(AXIS_NAMES), some_extras, st.randoms())
def test_named_axes_are_found_in_any_order(tmp_path, write, axes, extras, random):
    names = [*axes, *(name for group in extras for name in group)]
    table = list(zip(names, [*POINTS.T, *columns_of(extras)], strict=True))
    random.shuffle(table)
    cloud = read(write(tmp_path, *zip(*table, strict=True)))
    np.testing.assert_array_equal(cloud.points, POINTS)
    assert cloud.unit == ("mm" if "mm" in axes[0] else None)


@seeded
@given(spellings(), some_extras, st.integers(0, 4))
def test_unnamed_columns_give_the_true_points_or_a_refusal(tmp_path, write, extras, place):
    # A fraction in no order, just before x, is the one thing that no rule can tell from an x.
    before = columns_of(names for names in extras[:place] if names != ("intensity",))
    path = write(tmp_path, None, [*before, *POINTS.T, *columns_of(extras[place:])])
    try:
        cloud = read(path)
    except SkelightError as error:
        assert before and "--columns" in str(error)
        cloud = read(path, columns=[len(before) + axis for axis in (1, 2, 3)])
    np.testing.assert_array_equal(cloud.points, POINTS)


PLAIN = rows("{x} {y} {z}")
FORMS = {
    "colmap": "# 3D point list with one line of data per point:\n"
    "#   POINT3D_ID, X, Y, Z, R, G, B, ERROR, TRACK[] as (IMAGE_ID, POINT2D_IDX)\n"
    "# Number of points: 40, mean track length: 3.3\n"
    + "".join(
        f"{7 * n} {x} {y} {z} 1 2 3 .5{' 4 5' * (2 + n % 5)}\n"
        for n, (x, y, z) in enumerate(POINTS)
    ),
    "cloudcompare": "//X,Y,Z,R\n40\n" + rows("{x},{y},{z},0"),
    "pts of two scans": "30\n"
    + rows("{x} {y} {z} -9", POINTS[:30])
    + "10\n"
    + rows("{x} {y} {z} 1 2 3 4", POINTS[30:]),
    "pandas": ",x,y,z\n" + rows("{n},{x},{y},{z}"),
    "pandas without names": ",0,1,2\n" + rows("{n},{x},{y},{z}"),
    "pandas without an index": "0,1,2\n" + rows("{x},{y},{z}"),
    "r table": '"x" "y" "z"\n' + rows('"{n}" {x} {y} {z}'),
    "r csv": '"","V1","V2","V3"\n' + rows('"{n}",{x},{y},{z}'),
    "surveyor": "P,N,E,Z,D\n" + rows('{n},{y},{x},{z},"oak, old"'),
    "x before its synonyms": "height,n,e,x,y,z\n" + rows("1.5,2,3,{x},{y},{z}"),
    "qualified": "id,z_world,y_world,x_world,nx,ny,nz\n" + rows("{n},{z},{y},{x},0.6,0.8,0"),
    "other names": "a,b,c\n" + rows("{x},{y},{z}"),
    "title of three words": "North long plot\n" + PLAIN,
    "spaces in names": "Point ID X Y Z Scalar field\n" + rows("{n} {x} {y} {z} 7"),
    "sentence": "# the columns are x y z\n" + PLAIN,
    "quoted decimal commas": rows('"{x}";"{y}";"{z}"').replace(".", ",").replace(";", ","),
    "tabs and spaces": rows("{x} {y} {z}\t1\t2\t3"),
    "last delimiter": "x,y,z\n" + rows("{x},{y},{z},"),
    "empty rows": "x,y,z\n" + rows("{x},{y},{z}\n,,"),
    "remarks": "# made 2020 1 2 3\n" + PLAIN + "# 4 5 6\nEnd of file\n",
    "joined files": "x y z\n"
    + rows("{x} {y} {z}", POINTS[:9])
    + "x y z\n"
    + rows("{x} {y} {z}", POINTS[9:]),
    "totals": "id,x,y,z\n" + rows("{n},{x},{y},{z}") + rows("Total,{x},{y},{z}", [POINTS.sum(0)]),
    "riegl": "Id,XYZ[0][m],XYZ[1][m],XYZ[2][m]\n" + rows("{n},{x},{y},{z}"),
    "veloview": "laser,Points_m_XYZ:0,Points_m_XYZ:1,Points_m_XYZ:2\n" + rows("{n},{x},{y},{z}"),
    "date for a title": "2024 05 17\n" + PLAIN,
    "pose above the header": "Station\n10.5 20.5 3.5\nx y z\n" + PLAIN,
    "offset above the header": "Offset,1.5,2.5,3.5\nid,x,y,z\n" + rows("{n},{x},{y},{z}"),
    "minus sign": PLAIN.replace("-", "\N{MINUS SIGN}"),
}


@pytest.mark.parametrize("form", FORMS)
def test_what_programs_write(tmp_path, form):
    np.testing.assert_array_equal(read(saved(tmp_path, FORMS[form])).points, POINTS)


@pytest.mark.parametrize("delimiter", [",", " ", "\t"])
@pytest.mark.parametrize("missing", ["", "NA", "#DIV/0!"])
def test_a_missing_coordinate_costs_only_its_row(tmp_path, delimiter, missing):
    points = np.tile(POINTS, (80, 1))  # several blocks
    lines = rows("{x},{y},{z},{n}", points).splitlines()
    lines[0] = lines[2900] = f"1.5,{missing},2.5,0"
    path = saved(tmp_path, "\n".join(["x,y,z,n", *lines]).replace(",", delimiter))
    cloud, kept = read(path, attributes="n"), np.delete(np.arange(len(points)), [0, 2900])
    np.testing.assert_array_equal(cloud.points, points[kept])
    assert cloud.rows.tolist() == cloud.attributes["n"].tolist() == kept.tolist()


def test_a_sorted_first_scan_line_is_no_clock(tmp_path):
    points = np.random.default_rng(1).random((600, 3))
    points[:300, 0].sort()
    path = saved(tmp_path, rows("{x} {y} {z} 0.{n}5", points))
    np.testing.assert_array_equal(read(path).points, points)


def test_grouped_digits(tmp_path):
    points = (POINTS + 5e6).round(3)
    text = rows("{x:,.3f};{y:,.3f};{z:,.3f}", points)
    for marks in (",.", ".,", "\xa0,"):
        path = saved(tmp_path, text.translate(str.maketrans(",.", marks)))
        np.testing.assert_array_equal(read(path).points, points)


@pytest.mark.parametrize(
    ("header", "encoding", "unit"),
    [
        ("x_cm y_cm z_cm", "utf-8", "cm"),
        ("X (feet) Y (feet) Z (feet)", "utf-8", "ft"),
        ("x y z\nm m m", "utf-8", "m"),
        ("# Units: millimetres", "utf-8", "mm"),
        ("x[µm] y[µm] z[µm]", "utf-8", "um"),
        ("x[µm] y[µm] z[µm]", "cp1252", None),
        ("x_in y_in z_in", "utf-8", None),
    ],
)
def test_units(tmp_path, header, encoding, unit):
    cloud = read(saved(tmp_path, f"{header}\n{PLAIN}", encoding))
    assert cloud.unit == unit and np.array_equal(cloud.points, POINTS)


REFUSALS = {
    "three numbers": rows("{x} {y}"),
    "line 41 has 2 cells": PLAIN + "1 2\n",
    "line 41 has 3 cells": rows("{x} {y} {z} 7") + "1.5 2.5 7\n",
    "line 42 has 4 cells": "x,y,z\n" + rows("{x},{y},{z}") + "1,5,2.5,3.5\n",
    "line 2 has 'about 2'": "x,y,z\n1,about 2,3\n" + rows("{x},{y},{z}"),
    r"line 1 has '\(": rows("{x} ({z}) {z} 1 2 3"),
    "line 1 has 'x'": "1.5 x 2.5\n" + PLAIN,
    "promises 90 points": "90\n" + PLAIN,
    "finite": "nan nan nan\n",
    "pass --columns 2,3,4": rows("{n}.5,{x},{y},{z}"),
    "columns t, a, b, c": "t,a,b,c\n" + rows("{x},{x},{y},{z}"),
    "columns id, x, y": "id,x,y\n" + rows("{n},{x},{y}"),
    "columns a, b, c, vx": "a,b,c,vx,vy,vz\n" + rows("{x},{y},{z},{z},{x},{y}"),
    "several columns are named x": "x,y,z,x,y,z\n" + rows("{x},{y},{z},{z},{x},{y}"),
    "names 3 columns": "x,y,z\n" + rows("{x},{y},{z}").replace(".", ","),
    "names 6 columns": "Point ID X Y Z I\n" + rows("{n} {x} {y} {z} 0.5"),
    "different units": "x [m],y [m],z [mm]\n" + rows("{x},{y},{z}"),
    "degrees": "id,lat,lon,alt\n" + rows("{n},{x},{y},{z}"),
    "thousands": rows("{x:,}\t{y:,}\t{z:,}", (500 * POINTS).astype(int)),
    "raster": "ncols 3\nnrows 40\ncellsize 1\n" + PLAIN,
    "transpose": "\n".join(" ".join(map(str, row)) for row in POINTS.T),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_refusals_name_their_cause(tmp_path, cause):
    with pytest.raises(SkelightError, match=f"a.txt: .*{cause}"):
        read(saved(tmp_path, REFUSALS[cause]))


def test_columns_and_attributes_by_name_or_number(tmp_path):
    path = saved(tmp_path, "kind,c [m],b [m],a [m],Organ\n" + rows("leaf,{z},{y},{x},{n}"))
    for columns in ("a,b,c", "4, 3, 2", [4, "B", "c [m]"]):
        cloud = read(path, columns, attributes=["organ", 1])
        assert np.array_equal(cloud.points, POINTS) and cloud.unit == "m"
        assert cloud.attributes["organ"].dtype == np.int64
        assert cloud.attributes["organ"].tolist() == list(range(COUNT))
        assert set(cloud.attributes["1"]) == {"leaf"}
    wrong = {
        "0,1,2": "from 1",
        "1,2": "three",
        "2,3,9": "it has 5",
        "a,b,q": "Organ",
        "a,4,b": "different",
    }
    for columns, cause in wrong.items():
        with pytest.raises(SkelightError, match=cause):
            read(path, columns)


def test_words_keep_their_commas_beside_decimal_commas(tmp_path):
    path = saved(tmp_path, "x;y;z;kind\n" + rows("{x};{y};{z};oak, old").replace(".", ","))
    cloud = read(path, attributes="kind")
    assert np.array_equal(cloud.points, POINTS) and set(cloud.attributes["kind"]) == {"oak, old"}


def test_arrays_follow_the_same_rule(tmp_path):
    organs, indexed = EXTRAS["organ",], np.c_[EXTRAS["key",], POINTS]
    np.save(tmp_path / "a.npy", indexed)
    for source in (tmp_path / "a.npy", indexed):
        with pytest.raises(SkelightError, match="--columns 2,3,4"):
            as_cloud(source)
        np.testing.assert_array_equal(as_cloud(source, "2,3,4").points, POINTS)
    np.savez(tmp_path / "b.npz", organ=organs, points=np.c_[POINTS, 2 * organs])
    cloud = read(tmp_path / "b.npz", attributes=["organ", 4])
    assert np.array_equal(cloud.points, POINTS)
    assert np.array_equal(cloud.attributes["organ"], organs)
    assert np.array_equal(cloud.attributes["4"], 2 * organs)


def test_sorted_points_and_voxels_are_not_taken_for_row_numbers():
    ordered, voxels = np.unique(POINTS, axis=0), np.argwhere(np.ones((4, 5, 2)))
    for points in (ordered, voxels):
        for extra in (EXTRAS["organ",], EXTRAS["nx", "ny", "nz"]):
            np.testing.assert_array_equal(as_cloud(np.c_[points, extra]).points, points)
    with pytest.raises(SkelightError, match="--columns 2,3,4"):
        as_cloud(np.c_[np.arange(COUNT), voxels])


@pytest.mark.parametrize("first", [("organ",), ("time",)])
def test_whole_millimetres_are_not_taken_from_behind_a_class_or_a_clock(first):
    with pytest.raises(SkelightError, match="--columns 2,3,4"):
        as_cloud(np.c_[EXTRAS[first], (1000 * POINTS).round()])


@pytest.mark.parametrize(("first", "offset"), [("1 2 3", 0), ("0 0 0", 5e6)])
def test_a_first_point_of_whole_numbers_is_no_title(tmp_path, first, offset):
    path = saved(tmp_path, f"{first}\n" + rows("{x} {y} {z}", POINTS + offset))
    assert len(read(path).points) == COUNT + 1
