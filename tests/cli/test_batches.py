"""`skelight extract` on folders, when it is run again, and when things go wrong."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from skelight import Skeleton
from skelight.cli import job
from skelight.weights import locate
from tests.support.known import TRUNK, table, tubes

ROD = tubes(TRUNK, count=1500)


@pytest.fixture
def scans(tmp_path):
    """Rods of lengths 1, 2 and 3."""
    (tmp_path / "in/deep").mkdir(parents=True)
    for size, name in enumerate(("a", "b", "deep/a"), 1):
        np.savetxt(tmp_path / f"in/{name}.xyz", size * ROD)


def written(folder="out"):
    return {f.as_posix(): f.stat().st_ino for f in Path(folder).rglob("*") if f.is_file()}


def lengths():
    return {row["file"]: round(float(row["length"]), 1) for row in table("out/summary.csv")}


def test_bad_files_are_named_and_the_others_finish(scans, shell, tmp_path):
    bad = {
        "empty.ply": ("", "the file is empty"),
        "cut.off": ("OFF\n90 0 0\n" + "0 0 0\n" * 40, "cut off"),
        "nan.xyz": ("nan nan nan\n" * 50, "no point has finite"),
        "flat.csv": ("1,2\n" * 50, "three numbers"),
        "one.txt": ("1 2 3\n", "needs 16 distinct points"),
    }
    for name, (text, _) in bad.items():
        (tmp_path / "in" / name).write_text(text)
    printed = shell("extract in gone.ply c.e57 --out out --jobs 2", status=1)
    assert "Traceback" not in printed and "gone.ply: No such file" in printed
    for name, (_, cause) in bad.items():
        assert sum(name in line and cause in line for line in printed.splitlines()) == 1
    rows = table(tmp_path / "out/summary.csv")
    assert [row["file"] for row in rows] == ["a", "b", "deep/a"]
    assert [float(row["length"]) for row in rows] == pytest.approx([1, 2, 3], rel=0.03)


def test_a_rerun_does_only_what_is_missing_or_out_of_date(scans, cli):
    def redone(options=""):
        before = written()
        cli(f"extract in --out out --jobs 1 {options}")
        return sorted(name[4:] for name, inode in written().items() if before.get(name) != inode)

    assert len(redone()) == 13 and redone() == ["summary.csv"]
    Path("out/a.branches.csv").unlink()
    assert redone() == ["a.branches.csv", "a.json", "summary.csv"]
    np.savetxt("in/b.xyz", 5 * ROD)
    assert len(redone()) == 5 and lengths() == {"a": 1, "b": 5, "deep/a": 3}
    assert len(redone("--diameter-at 0.5")) == len(redone("--diameter-at 0.5 --force")) == 13


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_batch_leaves_whole_files_and_is_finished_later(cli, capsys, how):
    Path("in").mkdir()
    for size in range(1, 31):
        np.save(f"in/{size}.npy", size * ROD)
    command = [sys.executable, "-m", "skelight", "extract", "in", "--out", "out", "--jobs", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not list(Path("out").glob("[!.]*.json")):
            time.sleep(0.005)
        process.send_signal(how)
        assert b"Traceback" not in process.communicate(timeout=60)[1]  # the workers end too
    done = [Skeleton.load(file) for file in Path("out").glob("[!.]*.json")]
    assert 0 < len(done) < 30
    cli("extract in --out out --jobs 1")
    assert capsys.readouterr().out.count("up to date") == len(done) and len(lengths()) == 30


def test_inputs_with_one_name_keep_their_own_results(scans, cli):
    np.save("in/A.npy", 4 * ROD)
    np.savetxt("in/a.branches.xyz", 5 * ROD)
    cli("extract in/a.xyz in/deep/a.xyz in/A.npy in/a.branches.xyz in/a.xyz --out out --jobs 1")
    assert lengths() == {"a.xyz": 1, "a.xyz-2": 3, "A.npy": 4, "a.branches": 5}


def test_results_beside_their_scans_are_not_taken_for_scans(scans, cli):
    for _ in range(2):
        cli("extract in --out in --format csv,labels,obj,glb --jobs 1")
    assert len(table("in/summary.csv")) == 3


def test_a_users_own_summary_is_not_replaced(scans, cli):
    Path("out").mkdir()
    Path("out/summary.csv").write_text("plot,yield\n")
    with pytest.raises(SystemExit, match=r"summary\.csv .* would be lost"):
        cli("extract in --out out")


def test_a_full_disk_is_named_and_leaves_the_earlier_result(scans, cli, capsys, monkeypatch):
    def fill(path, text):
        path.write_bytes(text[:99].encode())
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    cli("extract in/a.xyz --out out --format json")
    before = written()
    monkeypatch.setattr(Path, "write_text", fill)
    with pytest.raises(SystemExit, match="1"):
        cli("extract in/a.xyz --out out --format json --force")
    assert "a.json: No space left on device" in capsys.readouterr().err and written() == before


@pytest.mark.skipif(sys.platform != "linux", reason="the patch reaches only forked workers")
def test_a_killed_worker_costs_only_its_file(scans, cli, capsys, monkeypatch):
    read = job.read
    monkeypatch.setattr(job, "read", lambda f: os._exit(9) if f.stem == "b" else read(f))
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
        ("--weights cut.safetensors", "cut.safetensors: cannot be read as weights"),
        ("--weights in/a.xyz", "a.xyz: .*(weights|checkpoint)"),
    ],
)
def test_faults_of_the_whole_run_stop_it_before_any_work(scans, cli, options, cause):
    Path("cut.safetensors").write_bytes(locate("curve").read_bytes()[:-1000])
    with pytest.raises(SystemExit, match=cause):
        cli(f"extract in {options}")
    assert not written("skeletons")
