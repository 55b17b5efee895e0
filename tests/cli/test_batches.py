"""`skelight extract` on folders, when it is run again, and when things go wrong."""

import errno
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from html import escape
from multiprocessing import forkserver
from pathlib import Path

import numpy as np
import pytest

from skelight import Skeleton
from skelight.cli import batch
from skelight.cli.job import Job
from skelight.curve.model import CurveModel
from skelight.kinds import locate
from tests.support.known import TRUNK, table, tubes

ROD = tubes(TRUNK, count=1500)


@pytest.fixture
def scans(tmp_path):
    """Rods of lengths 1, 2 and 3."""
    (tmp_path / "in/deep").mkdir(parents=True)
    for size, name in enumerate(("a", "b", "deep/a"), 1):
        np.savetxt(tmp_path / f"in/{name}.xyz", size * ROD)


def written(folder="out"):
    files = (f for f in Path(folder).rglob("*") if f.is_file() and ".skelight" not in f.parts)
    return {f.as_posix(): f.stat().st_ino for f in files}


def lengths():
    rows = table("out/summary.csv")
    return {row["file"]: round(float(row["length"]), 1) for row in rows if row["length"]}


def test_every_file_is_accounted_for_on_the_terminal_in_the_table_and_in_the_page(
    scans, cli, capsys
):
    bad = {
        "empty.ply": ("", "the file is empty"),
        "cut.off": ("OFF\n90 0 0\n" + "0 0 0\n" * 40, "cut off"),
        "one.txt": ("1 2 3\n", "distinct points"),
        "raw.fls": ("?", "not one that skelight reads"),
    }
    for name, (text, _) in bad.items():
        Path("in", name).write_text(text)
    Path("in/b.xyz").unlink()
    Path("in/deep").rename("elsewhere")
    Path("in/linked").symlink_to("../elsewhere")
    Path("elsewhere/loop").symlink_to("../in")
    with pytest.raises(SystemExit, match="1"):
        cli("extract in gone.ply --out out --format csv,html --jobs 1")
    printed, page = capsys.readouterr(), Path("out/index.html").read_text()
    rows = {Path(row["source"]).name: row for row in table("out/summary.csv")}
    for name, (_, cause) in (bad | {"gone.ply": ("", "No such file")}).items():
        assert sum(name in line and cause in line for line in printed.err.splitlines()) == 1
        assert cause in rows[name]["problem"] and cause in page and name in page
        assert rows[name]["status"] == ("skipped" if name == "raw.fls" else "failed")
    assert "7 files: 2 done, 4 failed, 1 skipped" in printed.out
    assert lengths() == {"a": 1, "linked/a": 3}
    Path("in/cut.off").unlink()
    cli("extract in/a.xyz --out out")
    assert {"cut", "gone"}.isdisjoint(row["file"] for row in table("out/summary.csv"))


def test_a_batch_has_its_table_in_any_format_and_a_pipe_does_not_stall_it(scans, cli, capsys):
    os.mkfifo("in/pipe.xyz")
    for number in range(15):
        Path(f"in/{number}.jpg").touch()
    with pytest.raises(SystemExit, match="1"):
        cli("extract in --out out --format swc --jobs 1")
    printed = capsys.readouterr().err
    assert "it is a pipe" in printed and "5 more like 0.jpg were skipped" in printed
    assert len(table("out/summary.csv")) == 3 + 1 + 15


def test_a_rerun_does_only_what_is_missing_or_out_of_date(scans, cli, capsys):
    def redone(options=""):
        before = written()
        cli(f"extract in --out out --jobs 1 {options}")
        names = [name[4:] for name, inode in written().items() if before.get(name) != inode]
        return sorted(names), capsys.readouterr().out.count("up to date")

    assert "a.branches.csv" in redone()[0] and redone() == ([], 3)
    Path("out/a.branches.csv").unlink()
    assert redone() == (["a.branches.csv"], 2)
    np.savetxt("in/b.xyz", 5 * ROD)
    assert redone()[1] == 2 and lengths() == {"a": 1, "b": 5, "deep/a": 3}
    assert redone("--diameter-at 0.5")[1] == redone("--diameter-at 0.5 --force")[1] == 0


def test_another_kind_leaves_no_stale_table_and_sets_the_earlier_result_aside(scans, cli):
    cli("extract in/a.xyz --out out")
    curve = Path("out/a.json").read_bytes()
    cli("extract in/a.xyz --out out --kind medial --nodes 3")
    assert list(written()) == ["out/a.json"]
    assert [file.read_bytes() for file in Path("out/.skelight/replaced").rglob("a.json")] == [curve]


def test_the_unit_and_the_warnings_are_in_every_place(scans, cli, capsys, monkeypatch):
    extract, doubt, units = CurveModel.extract, "Half of the points are <unexplained>.", []

    def doubting(model, cloud, *arguments):
        units.append(cloud.unit)
        return replace(extract(model, cloud, *arguments), warnings=[doubt])

    cli("extract in/b.xyz --out out")
    assert "scan units" in capsys.readouterr().out
    monkeypatch.setattr(CurveModel, "extract", doubting)
    for _ in range(2):  # also when it is up to date
        cli("extract in/a.xyz --out out --unit cm --format csv,html")
        printed = capsys.readouterr()
        assert " cm " in printed.out and f"a.xyz: warning: {doubt}" in printed.err
    skeleton = Skeleton.load("out/a.json")
    assert (units, skeleton.unit, skeleton.warnings) == (["cm"], "cm", [doubt])
    found = [(row["unit"], row["warnings"], row["status"]) for row in table("out/summary.csv")]
    assert found == [("cm", doubt, "doubtful"), ("scan units", "", "ok")]
    assert table("out/a.summary.csv")[0]["warnings"] == doubt
    assert table("out/a.branches.csv")[0]["unit"] == "cm"
    assert all(escape(doubt) in Path(f"out/{name}.html").read_text() for name in ("a", "index"))


def test_chosen_columns_are_read_and_count_as_an_option(cli):
    np.savetxt("rod.txt", np.hstack([ROD, 2 * ROD]))
    for columns, length in (("1,2,3", 1), ("4,5,6", 2)):
        cli(f"extract rod.txt --out out --columns {columns}")
        assert float(table("out/rod.summary.csv")[0]["length"]) == pytest.approx(length, rel=0.05)


def test_an_interrupted_batch_leaves_whole_files_and_is_finished_later(cli, capsys):
    Path("in").mkdir()
    for size in range(1, 13):
        np.save(f"in/{size}.npy", size * ROD)
    command = [sys.executable, "-m", "skelight", "extract", "in", "--out", "out", "--jobs", "2"]
    # A test run that was started in the background ignores Ctrl-C, and its children would too.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, preexec_fn=listen, **pipes) as process:
        while process.poll() is None and not list(Path("out").glob("*.json")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        printed = process.communicate(timeout=60)[1]  # the workers end too
    assert b"Traceback" not in printed and b"nanobind" not in printed
    done = [Skeleton.load(file) for file in Path("out").glob("*.json")]
    assert 0 < len(done) == len(lengths()) < 12 == len(table("out/summary.csv"))
    cli("extract in --out out --jobs 1")
    assert capsys.readouterr().out.count("up to date") == len(done) and len(lengths()) == 12


def test_results_beside_their_scans_are_not_taken_for_scans(scans, cli):
    for _ in range(2):
        cli("extract in --out in --format csv,labels,obj,glb --jobs 1")
        Path("in/a.branches.csv").write_text("1,2,3\n")
    assert len(table("in/summary.csv")) == 3


def test_a_full_disk_is_named_and_leaves_the_earlier_result(scans, cli, capsys, monkeypatch):
    def fill(path, text):
        if ".skelight" in path.parts and "drafts" not in path.parts:
            return path.write_bytes(text.encode())
        path.write_bytes(text[:99].encode())
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    cli("extract in/a.xyz --out out --format json")
    before = written()
    monkeypatch.setattr(Path, "write_text", fill)
    with pytest.raises(SystemExit, match="1"):
        cli("extract in/a.xyz --out out --format json --force")
    assert "out/a.json: No space left on device" in capsys.readouterr().err and written() == before


class FatalJob(Job):
    def __call__(self, named):
        return os._exit(9) if named[1] == "b" else super().__call__(named)


def test_a_killed_worker_costs_only_its_file(scans, cli, capsys, monkeypatch):
    monkeypatch.setattr(batch, "Job", FatalJob)
    forkserver._forkserver._stop()  # one from another test would not have imported this module
    with pytest.raises(SystemExit, match="1"):
        cli("extract in --out out --jobs 2")
    assert "b.xyz: its process was killed" in capsys.readouterr().err
    assert lengths() == {"a": 1, "deep/a": 3}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--out in/a.xyz/out", "cannot write to in/a.xyz/out"),
        ("--format png,fbx", "unknown format fbx; the known ones are json, png"),
        ("--jobs 0", "1 or more"),
        ("--device cuda:99", "the device cuda:99 cannot be used"),
        ("--weights cut.safetensors", "cut.safetensors: cannot be read as weights"),
        ("--weights in/a.xyz", "a.xyz: .*(weights|checkpoint)"),
    ],
)
def test_faults_of_the_whole_run_stop_it_before_any_work(scans, cli, options, cause):
    Path("cut.safetensors").write_bytes(locate("curve").read_bytes()[:-1000])
    with pytest.raises(SystemExit, match=cause):
        cli(f"extract in {options}")
    assert not written("skeletons")
