"""The tables of `classify` and `compare` lose nothing, and account for every file."""

from pathlib import Path

import numpy as np
import pytest
import trimesh

from tests.support.known import TRUNK, table, tubes

ROD = tubes(TRUNK, count=600)
COMMANDS = {
    "out/classes.csv": "classify {} --out out/classes.csv --jobs 1",
    "out/neighbours.csv": "compare {} --out out --jobs 1",
}


@pytest.fixture(params=COMMANDS)
def report(request, cli, tmp_path):
    """Runs the command on some inputs, and returns its error or None. `.file` is its table."""

    def run(inputs):
        try:
            return cli(COMMANDS[request.param].format(inputs))
        except SystemExit as error:
            return error.code

    for day in ("1", "2"):
        (tmp_path / day).mkdir()
        for name, scale in (("a", [1, 1, 1]), ("b", [3, 3, 1])):
            np.save(tmp_path / day / name, ROD * scale)
    run.file = Path(request.param)
    return run


def is_set_aside(contents):
    return contents in {file.read_bytes() for file in Path("out/.skelight/replaced").rglob("*.csv")}


def test_other_inputs_and_edits_are_replaced_only_by_force_and_are_then_kept(report):
    assert report("1") is None
    first = report.file.read_bytes()
    assert "other inputs" in report("2") and report.file.read_bytes() == first
    assert report("2 --force") is None and is_set_aside(first)
    report.file.write_bytes(edited := report.file.read_bytes() + b"a note\n")
    assert "was edited" in report("2") and report.file.read_bytes() == edited
    assert report("2 --force") is None and is_set_aside(edited)


def test_files_left_out_are_listed_until_they_are_gone(report, capsys):
    bad = {Path("1/empty.ply"): "failed", Path("1/raw.fls"): "skipped"}
    for file in bad:
        file.touch()
    assert report("1") == 1 and "4 files: 2 done, 1 failed, 1 skipped" in capsys.readouterr().out
    (problems,) = Path("out").glob("*problems.csv")
    assert {Path(row["file"]): row["status"] for row in table(problems)} == bad
    for file in bad:
        file.unlink()
    assert report("1") is None and not problems.exists()
    whole = report.file.read_bytes()
    Path("1/a.npy").write_text("")
    assert report("1") == 1 and is_set_aside(whole)


def test_chosen_columns_give_the_same_as_the_points_alone(report):
    report("1")
    expected = report.file.read_bytes()
    for file in Path("1").iterdir():
        np.save(file, np.hstack([np.load(file)[::-1] ** 2, np.load(file)]))
    assert report("1 --columns 4,5,6") is None and report.file.read_bytes() == expected


def test_rigid_compares_sizes_in_metres(cli):
    trimesh.PointCloud(ROD).export("metres.glb")
    np.save("millimetres.npy", 1000 * ROD)
    for option, expected in (("", 0), ("--unit mm", 1)):
        cli(f"compare metres.glb --against millimetres.npy --rigid --jobs 1 {option}")
        (row,) = table("comparison/neighbours.csv")
        assert float(row["similarity"]) == pytest.approx(expected, abs=0.01)
