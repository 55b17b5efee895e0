"""`make reproduce-*`, at the scale smoke."""

import re
import shutil
from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev
from unittest.mock import Mock

import pytest
import yaml

from skelight.cli import main as skelight
from skelight.reproduction import runner
from skelight.reproduction.__main__ import TABLES, main
from skelight.reproduction.page import page
from skelight.reproduction.records import Record
from skelight.reproduction.source import commit, without_prose
from skelight.training.arguments import packaged_configs
from tests.support.known import logged
from tests.support.methods import skip_pictures

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(autouse=True)
def quickly(cli, monkeypatch):
    skip_pictures(monkeypatch)


def rows_of(table):
    text = Path("runs/smoke/tables.md").read_text().split(f"## {table.title}")[1].split("## ")[0]
    lines = [line for line in text.split("<details")[0].splitlines() if line.startswith("|")]
    lines = [line.strip("| ") for line in lines]
    return [re.split(r" (?<!\\)\| ?", line) for line in lines[2:]]


FEW_SHAPES = {
    "graph-senet": "--data.limit=2",
    "kinematic": "--data.limit=2 --data.banks=banks --data.points=128",
    "kernel": "--data.limit=3 --data.families=[rod,plate]",
}


@pytest.mark.parametrize("paper", FEW_SHAPES)
def test_every_table_runs_once(body_bank, monkeypatch, paper):
    command = [paper, "--scale=smoke", f"--args={FEW_SHAPES[paper]}"]
    main(command)
    for table in [table for table in TABLES if table.name.startswith(paper)]:
        shown = [cells for cells in rows_of(table) if cells[-1] != "cited"]
        assert shown
        for row, cells in zip([row for row in table.rows if row.cpu], shown, strict=True):
            assert cells[-1].startswith("[smoke]")
            if not row.suffix.startswith("/"):  # generated solids have no airplanes
                assert "not measured" not in cells
    monkeypatch.setattr(runner, "main", lambda words: pytest.fail(f"{words} ran again"))
    main(command)


def test_seeds_a_users_row_a_broken_run_and_a_changed_config(monkeypatch):
    mine = Path(shutil.copy(packaged_configs()["paper/skeleton_point/generated"], "a|b.yaml"))
    command = ["graph-senet-3", "--scale=smoke", f"--row={mine}", "--args=--data.limit=2"]
    with monkeypatch.context() as patch:
        patch.setattr(runner, "last_scores", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(SystemExit, match="130"):
            main(command)
    main([*command, "--seeds", "0", "1"])
    runs = sorted(Path("runs/smoke").glob("own-*"))
    assert [len(logged(run / "fit", "train/loss")) for run in runs] == [1, 1]
    values = [round(logged(run / "test", "test/chamfer_diagonal")[0], 5) for run in runs]
    assert f"{fmean(values):.4f} ± {stdev(values):.4f}" in rows_of(TABLES[2])[-1]
    assert values[0] != values[1]
    record = Record.load(runs[0] / "record.json")
    assert record.commit == commit() and record.code
    assert re.match("[0-9a-f]{12}", record.commit) or not (DOCS.parent / ".git").exists()
    mine.write_text(mine.read_text().replace("0.001", "0.002"))
    main(command)
    assert len(list(Path("runs/smoke").glob("own-*"))) == 3


def test_records_of_differing_code_never_share_a_table():
    table = next(table for table in TABLES if table.name == "kinematic-3")
    first, second = (row.cpu.name for row in table.rows[4:6])
    old = Record(first, "cpu", 0, "bodies", "0.4.0", "a core", scores={"miou": 0.1})
    new = replace(old, commit="abc", code="1", date="2027-01-01", seed=1, scores={"miou": 0.3})
    for record in (old, new, replace(new, run=second, commit="def", scores={"miou": 0.5})):
        record.save(record.path_in(Path("records")))
    text = page([table], Path("records"), Path("tables.md"))
    _, newer, older, folded = re.split("Measured with|<details", text)
    assert all(part in newer for part in ("commit abc", "commit def", "| 0.300 |", "| 0.500 |"))
    assert "| 0.100 |" in older and "0.100" not in newer and "±" not in newer + older
    assert folded.count("\n| ") == 2 + len(table.rows) - 2


def test_only_an_edit_that_can_change_a_result_counts_as_other_code():
    plain = without_prose("def f(x):\n    return x + 1")
    assert without_prose('"""Sums."""\ndef f(x):\n  "Adds."\n  return (x+1)  # one') == plain
    assert without_prose("def f(x):\n    return x + 2") != plain


def test_missing_data_is_named_at_the_start(capsys):
    with pytest.raises(SystemExit, match="want of ShapeNet, Soybean-MVS, ITOP"):
        main(["graph-senet-3", "kinematic", "--scale=paper", "--data=nowhere", "--results=out"])
    printed = capsys.readouterr().out
    assert printed.count("To get it") == 3 + 5 and "nowhere/itop" in printed
    assert "Running" not in printed


def test_the_papers_largest_run_has_its_settings(capsys):
    run = next(row.paper for row in TABLES[6].rows if row.labels[0] == "7 medium")
    with pytest.raises(SystemExit):
        skelight(["fit", "--config", run.config, *run.options.split(), "--print_config"])
    config = yaml.safe_load(capsys.readouterr().out)
    model, data = (config[name]["init_args"] for name in ("model", "data"))
    assert (model["members"], model["encoder_args"]) == (7, {"size": "medium"})
    assert (data["copies"], data["batch_size"], config["trainer"]["max_epochs"]) == (10, 32, 1000)


def test_the_committed_page_is_that_of_the_committed_records(monkeypatch):
    monkeypatch.chdir(DOCS.parent)
    assert (DOCS / "tables.md").read_text() == page(TABLES, DOCS / "records", DOCS / "tables.md")
    recorded = {Record.load(file).run for file in DOCS.glob("records/cpu/*.json")}
    assert {run.name for table in TABLES for run in table.runs_at("cpu")} <= recorded
