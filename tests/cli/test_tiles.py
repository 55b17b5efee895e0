"""`--tiles` in the output folder. `tests/forest` checks the survey of the tiles itself."""

from pathlib import Path

import numpy as np
import pytest

from skelight import Skeleton
from skelight.cli import tiles
from skelight.core.survey import Survey
from tests.support.known import table


@pytest.fixture
def surveys(monkeypatch, tmp_path):
    """The tiles of each survey. Its skeleton is a rod with a unit of length for each tile."""
    calls = []

    def survey(files, scratch, workers, diameter_at, unit):
        calls.append(([file.name for file in files], workers.jobs))
        nodes = np.array([[0.0, 0, 0], [0, 0, len(files)]])
        rod = Survey("z", [0], [0], [False], nodes[1:], [[9, 0, 0]], 0, np.empty(0))
        return Skeleton(
            nodes, np.full(2, 0.1), np.array([[0, 1]]), kind="curve", survey=rod, unit=unit
        )

    monkeypatch.setattr(tiles, "survey_tiles", survey)
    (tmp_path / "plot/east").mkdir(parents=True)
    for name in ("a.las", "east/b.copc.LAZ", "stems.csv"):
        (tmp_path / "plot" / name).write_text(name)
    return calls


def test_a_folder_is_one_result_that_follows_its_tiles(surveys, cli):
    def run(folder):
        cli(f"extract {folder} --tiles --jobs 3 --unit m")
        scene, other = table("skeletons/summary.csv")
        assert (scene["file"], scene["unit"], other["status"]) == ("plot", "m", "skipped")
        return round(float(scene["length"]))

    assert run("plot") == run("plot/east/..") == 2
    assert surveys == [(["a.las", "b.copc.LAZ"], 3)]
    Path("moved").mkdir()
    Path("plot").rename("moved/plot")
    assert run("moved/plot") == 2 and len(surveys) == 1
    Path("moved/plot/c.las").write_text("c")
    assert run("moved/plot") == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("plot --up y", "does not go with --up"),
        ("plot --kind medial", "does not go with --kind"),
        ("plot --format labels", "cannot write .labels.ply"),
        ("plot/a.las plot/east/b.copc.LAZ", "give folders, or one file"),
        ("plot/stems.csv", "no LAS or LAZ file"),
    ],
)
def test_what_it_would_ignore_is_refused(surveys, cli, arguments, cause):
    with pytest.raises(SystemExit, match=cause):
        cli(f"extract {arguments} --tiles")
    assert not surveys and not Path("skeletons").exists()
