"""No run loses a result, an edit or a file of the user's."""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skelight import Skeleton, SkelightError
from skelight.export import WRITERS
from skelight.results.entries import Review
from skelight.results.folder import OutputFolder
from skelight.results.naming import choose_names
from skelight.results.reports import Report
from skelight.results.summaries import write_summaries
from tests.support.known import TRUNK, table, tubes

SCANS = ["1/plant.xyz", "2/plant.xyz", "1/plant.npy", "1/Plant.xyz", "2/plant.labels.xyz"]


def scan(path, count):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    points = np.random.default_rng(count).random((count, 3))
    (np.save if str(path).endswith(".npy") else np.savetxt)(path, points)


def counts():
    return {row["file"]: int(row["nodes"]) for row in table("out/summary.csv") if row["nodes"]}


def contents(hidden):
    files = [f for f in Path("out").rglob("*") if f.is_file()]
    return {f: f.read_bytes() for f in files if hidden or ".skelight" not in f.parts}


def annotate(file):
    Path(file).write_bytes(Path(file).read_bytes() + b" \n")
    return Path(file).read_bytes()


def test_two_days_into_one_folder_keep_both_and_each_row_names_its_scan(extract):
    for count, name in enumerate(SCANS[:3], 4):
        scan(name, count)
    for inputs in ("1/plant.xyz", "2", "1/plant.npy", "2 1"):
        assert extract(inputs) is None
    assert counts() == {"plant": 4, "2/plant": 5, "plant.npy": 6}
    assert [row["source"] for row in table("out/summary.csv")] == [
        "../2/plant.xyz",
        "../1/plant.xyz",
        "../1/plant.npy",
    ]


def test_names_do_not_depend_on_the_order_of_the_inputs():
    files = [Path("/", name) for name in ("1/a.xyz", "2/a.xyz", "2/a.npy", "2/b.xyz", "2/B.xyz")]
    for order in permutations(files):
        names = choose_names({file: Path(file.name) for file in order}, [], [])
        assert [names[file][-1] for file in files] == ["1/a", "2/a", "a.npy", "b.xyz-2", "B.xyz-1"]


def test_an_edited_table_stays_until_force_sets_it_aside(extract, capsys):
    scan("in/a.xyz", 4)
    extract("in")
    edited = {name: annotate(f"out/{name}") for name in ("a.nodes.csv", "summary.csv")}
    assert extract("in") is None and capsys.readouterr().err.count("left as it is") == 2
    assert "summary.csv was edited" in extract("in --nodes 7")
    assert "a.nodes.csv was edited" in capsys.readouterr().err
    assert {name: Path("out", name).read_bytes() for name in edited} == edited
    assert Skeleton.load("out/a.json").radii[0] == 1
    assert extract("in --nodes 7 --force") is None
    assert table("out/a.nodes.csv")[0]["radius"] == "7.0"
    assert set(edited.values()) <= set(contents(hidden=True).values())


@pytest.mark.parametrize("name", ["summary.csv", "a.nodes.csv", "a.json"])
def test_not_even_force_replaces_a_file_of_the_users(extract, name):
    scan("in/a.xyz", 4)
    scan(f"out/{name}", 5)
    before = contents(hidden=False)
    assert "would be lost" in extract("in --force") and contents(hidden=False) == before


def test_no_output_replaces_an_input(extract):
    scan("a.xyz", 4)
    extract("a.xyz --format ply")
    assert "would be lost" in extract("a.xyz out/a.ply --format ply --nodes 7")


def test_an_earlier_format_that_the_new_result_lacks_is_set_aside(extract, monkeypatch):
    def refuse(*arguments):
        raise SkelightError("this result has no such format")

    scan("a.xyz", 4)
    extract("a.xyz --format obj")
    earlier = Path("out/a.obj").read_bytes()
    monkeypatch.setitem(WRITERS, ".obj", refuse)
    assert extract("a.xyz --nodes 7 --format obj") == 1 and Path("out/a.obj").exists()
    assert extract("a.xyz --nodes 7") is None and not Path("out/a.obj").exists()
    assert earlier in contents(hidden=True).values()


@pytest.mark.parametrize("moved", ["scans", "results", "records"])
def test_results_are_still_known_after_a_move(extract, moved):
    scan("in/a.xyz", 4)
    extract("in")
    if moved == "records":
        shutil.rmtree("out/.skelight")
    elif moved == "scans":
        Path("in").rename("new")
    else:
        Path("deep").mkdir()
        Path("out").rename("deep/out")
        os.chdir("deep")
    Path("out/summary.csv").unlink()
    given = {"records": "in", "scans": "new", "results": "../in"}[moved]
    assert extract(f"{given} --nodes 7") is None and counts() == {"a": 4}


def test_a_folder_of_the_last_release_goes_on_without_loss(cli, capsys):
    shutil.copytree(Path(__file__).with_name("folder-0.4.0"), ".", dirs_exist_ok=True)
    before, edited = contents(hidden=False), annotate("out/b.nodes.csv")
    with pytest.raises(SystemExit, match="1"):
        cli("extract in --kind medial --nodes 3 --out out --format csv --jobs 1")
    assert "b.nodes.csv was edited" in capsys.readouterr().err
    assert counts() == {"a": 3, "b": 2, "c": 2}
    assert [row["status"] for row in table("out/summary.csv")] == ["ok", "outdated", "ok"]
    assert Path("out/b.nodes.csv").read_bytes() == edited and not Path("out/a.obj").exists()
    kept = set(contents(hidden=True).values())
    assert all(before[Path("out", n)] in kept for n in ("a.json", "a.obj", "summary.csv", "c.json"))


def test_a_review_outlives_reruns_and_its_corrections_reach_every_file(extract, capsys):
    scan("in/a.xyz", 6)
    extract("in")
    folder = OutputFolder("out")
    (entry,) = folder.entries()
    for edits in (1, 2):
        automatic = folder.automatic(entry)
        folder.save_review(entry, review := Review("accepted", [{"drop": 0}] * edits))
        fewer = replace(automatic, nodes=automatic.nodes[edits:], radii=automatic.radii[edits:])
        folder.save_corrected(entry, fewer, folder.cloud(entry))
    write_summaries(folder)
    assert extract("in --format obj") is extract("in --force") is None
    assert extract("in --nodes 7") == 1 and "was reviewed" in capsys.readouterr().err
    (row,) = table("out/summary.csv")
    assert [row[k] for k in ("nodes", "review", "corrections")] == ["4", "accepted", "2"]
    assert Path("out/a.obj").read_text().count("v ") == len(table("out/a.nodes.csv")) == 4
    assert len(folder.automatic(entry).nodes) == 6 and folder.review(entry) == review
    reviewed = [Path(f"out/a{end}.json").read_bytes() for end in ("", ".automatic", ".review")]
    assert extract("in --nodes 7 --force") is None and counts() == {"a": 6}
    assert not folder.review(entry) and set(reviewed) <= set(contents(hidden=True).values())


def test_a_stored_result_has_its_points_labels(cli):
    np.save("rod.npy", tubes(TRUNK, count=1500))
    cli("extract rod.npy")
    folder = OutputFolder("skeletons")
    survey = folder.result(folder.entry("rod")).survey
    assert len(survey.labels) == len(np.load("rod.npy")) and np.median(survey.point_branches) == 0


def test_a_record_cannot_name_a_file_outside_its_folder(extract):
    scan("a.xyz", 4)
    extract("a.xyz")
    (record,) = Path("out/.skelight").glob("*.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"files": {"../a.xyz": []}}))
    assert "outside its folder" in extract("a.xyz --force") and Path("a.xyz").exists()


def test_a_report_replaces_only_one_on_the_same_inputs(tmp_path):
    def write(sources, force=False):
        report = Report(tmp_path, ["classes.csv"], [tmp_path / s for s in sources], force)
        report.check()
        with report.writing() as drafts:
            (drafts / "classes.csv").write_text(sources)

    write("a")
    write("ab")
    with pytest.raises(SkelightError, match="other inputs, such as a,"):
        write("bc")
    write("bc", force=True)
    assert sorted(file.read_text() for file in tmp_path.rglob("classes.csv")) == ["ab", "bc"]


RUNS = st.tuples(
    st.just("run"),
    st.lists(st.sampled_from([*SCANS, "1", "2"]), min_size=1, max_size=3),
    st.sampled_from(["", "--format obj", "--format csv,labels", "--nodes 7", "--force"]),
    st.none() | st.integers(0, 20),
)
EDITS = st.tuples(st.sampled_from(["edit", "delete", "rescan", "review"]), st.integers(0, 99))


class Crash(BaseException):
    """Stands for a kill: after it, nothing more is renamed."""


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(steps=st.lists(RUNS | EDITS, min_size=6, max_size=10))
def test_no_sequence_of_runs_edits_and_crashes_loses_anything(extract, tmp_path, steps):
    os.chdir(mkdtemp(dir=tmp_path))
    sizes = {name: count for count, name in enumerate(SCANS, 4)}
    for name, count in sizes.items():
        scan(name, count)
    folder, users, results = OutputFolder("out"), {}, set()

    def stored_sizes():
        files = [f for f in contents(hidden=True) if f.suffix == ".json"]
        return {len(json.loads(f.read_bytes()).get("nodes", ())) for f in files} - {0}

    for number, (action, *arguments) in enumerate([("run", ["1"], "", None), *steps]):
        files, entries = sorted(contents(hidden=False)), [e for e in folder.entries() if e.rows]
        if action == "run":
            inputs, options, crash = arguments
            before = {file: data for file, data in users.items() if file.exists()}
            _run_until(crash, extract, f"{' '.join(inputs)} {options}")
            assert results <= stored_sizes(), "a scan's result is gone"
            assert set(before.values()) <= set(contents(hidden=True).values()), "an edit is gone"
            users = {f: data for f, data in before.items() if f.exists() and f.read_bytes() == data}
            assert users == before or options == "--force", "an edited file was replaced"
        elif action == "rescan":
            name = SCANS[arguments[0] % len(SCANS)]
            sizes[name] = 10 + number
            scan(name, sizes[name])
        elif action == "review" and entries:
            folder.save_review(entry := entries[arguments[0] % len(entries)], Review("accepted"))
            file = folder.file(entry, ".review.json")
            users[file] = file.read_bytes()
        elif action == "edit" and files:
            file = files[arguments[0] % len(files)]
            users[file] = annotate(file)
        elif action == "delete" and files:
            (file := files[arguments[0] % len(files)]).unlink()
            users.pop(file, None)
        results = stored_sizes()

    # Once the user takes the edited files away, a run sets all right with no --force.
    for file in users:
        file.unlink()
    assert extract("1 2") is None
    rows = table("out/summary.csv")
    assert {row["source"][3:]: int(row["nodes"]) for row in rows} == sizes and len(rows) == 5
    for row in rows:
        points = Skeleton.load(f"out/{row['file']}.json").nodes
        assert len(table(f"out/{row['file']}.nodes.csv")) == len(points) == int(row["nodes"])
        if (mesh := Path(f"out/{row['file']}.obj")).exists():
            assert mesh.read_text().count("v ") == len(points)


def _run_until(renames, extract, line):
    rename, left = Path.replace, iter(range(10**6 if renames is None else renames))

    def counted(path, target):
        if next(left, None) is None:
            raise Crash
        return rename(path, target)

    with pytest.MonkeyPatch.context() as patch, suppress(Crash):
        patch.setattr(Path, "replace", counted)
        extract(line)
