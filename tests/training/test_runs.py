"""`skelight runs`, against the normal approximation of a mean's interval."""

import re
from pathlib import Path

import numpy as np
import pytest
import yaml

from skelight.export.tables import write_table
from skelight.training.comparison import ScoredRun, differing_settings
from tests.support.known import logged
from tests.support.methods import TINY
from tests.support.miniatures import write


def make_run(name, scores, rate):
    model = {"class_path": "a.B", "init_args": {"learning_rate": rate, "nodes": 100}}
    write(Path(f"runs/{name}/config.yaml"), yaml.safe_dump({"model": model, "name": name}))
    rows = [{"id": n, "category": "c", "split": "test", "f1": value} for n, value in scores.items()]
    write_table(rows, Path(f"runs/{name}/shapes.csv"))


def numbers(printed, label):
    (line,) = (line for line in printed.splitlines() if line.strip().startswith(f"{label} "))
    return [float(word) for word in re.findall(r"[-+]?\d[\d.e-]*", line.split(label, 1)[1])]


def test_a_small_steady_gain_shows_in_the_paired_interval(cli, capsys):
    rng = np.random.default_rng(0)
    first, gain = rng.normal(0.5, 0.2, 400), rng.normal(0.01, 0.01, 400)
    make_run("a", dict(enumerate(first)), 0.1)
    make_run("b", dict(reversed(list(enumerate(first + gain))[100:])), 0.2)
    cli("runs a runs/b")
    printed = capsys.readouterr().out
    assert numbers(printed, "model.learning_rate") == [0.1, 0.2] and "nodes" not in printed
    assert numbers(printed, "shared") == [300] and " *\n" in printed
    for label, values in {"f1": first, "difference": gain[100:]}.items():
        reach = 1.96 * values.std() / np.sqrt(len(values))
        expected = values.mean() + np.array([0, -reach, reach])
        assert numbers(printed, label)[:3] == pytest.approx(expected, abs=0.15 * reach)


def test_another_class_of_model_is_one_difference():
    a = {"model": "A", "model.width": 1, "model.nodes": 9}
    settings = [a, a | {"model.encoder_args.depth": 2}, {"model": "B", "model.nodes": 8}]
    found = differing_settings([ScoredRun("test", own, {}, {}) for own in settings])
    assert list(found) == ["model", "model.nodes", "model.encoder_args.depth"]


def test_real_runs_are_compared_and_others_refused(cli, capsys):
    cli(f"fit {TINY} --name a")
    cli("validate --ckpt_path runs/a/checkpoints/last.ckpt --name b")
    capsys.readouterr()
    cli("runs a b")
    printed = capsys.readouterr().out
    assert numbers(printed, "loss")[0] == pytest.approx(logged("runs/a", "val/loss")[0], rel=1e-3)
    assert numbers(printed, "difference") == [0, 0, 0]
    with pytest.raises(SystemExit, match="c is no run"):
        cli("runs a c")
