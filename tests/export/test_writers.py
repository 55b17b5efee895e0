import json

import numpy as np
import pytest
from matplotlib.image import imread

from skelight import Cloud, Skeleton, SkelightError
from skelight.export.tables import write_table
from skelight.viz.colours import CURVE
from tests.support.known import table


@pytest.fixture
def skeleton():
    rng = np.random.default_rng(0)
    edges = [[0, 1], [1, 2], [0, 2], [2, 3]]
    return Skeleton(
        rng.random((4, 3)) + 5e6, rng.random(4), edges, [[0, 1, 2]], provenance={"a": 1}
    )


def test_json_has_the_documented_keys_and_comes_back_exactly(tmp_path, skeleton):
    skeleton.save(tmp_path / "s.json")
    document = json.loads((tmp_path / "s.json").read_text())
    assert (document["format"], document["version"], document["names"]) == (
        "skelight-skeleton",
        1,
        None,
    )
    for name, value in vars(Skeleton.load(tmp_path / "s.json")).items():
        np.testing.assert_array_equal(value, getattr(skeleton, name))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "cannot be read"),
        ("[]", "format"),
        ('{"format": "skelight-skeleton", "version": 2}', "upgrade"),
    ],
)
def test_other_json_is_refused(tmp_path, text, cause):
    (tmp_path / "s.json").write_text(text)
    with pytest.raises(SkelightError, match=cause):
        Skeleton.load(tmp_path / "s.json")


def test_the_picture_shows_the_edges(tmp_path, skeleton):
    skeleton.save(tmp_path / "s.png", Cloud(skeleton.nodes))
    pixels = 255 * imread(tmp_path / "s.png")[..., :3]
    assert (np.abs(pixels - CURVE).max(axis=-1) < 25).sum() > 200


def test_a_failed_write_leaves_the_old_file(tmp_path, skeleton):
    (tmp_path / "s.json").write_text("old")
    skeleton.radii[0] = np.nan
    with pytest.raises(ValueError, match="JSON"):
        skeleton.save(tmp_path / "s.json")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    write_table([{"id": "=1+1", "loss": -1.0}], tmp_path / "t.csv")
    assert table(tmp_path / "t.csv") == [{"id": "'=1+1", "loss": "-1.0"}]
