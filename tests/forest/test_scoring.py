"""Plots through `skelight test`, against a list of stems with known mistakes."""

from pathlib import Path

import numpy as np
import pytest
from skelight.datamodules import GeneratedStands

from skelight.geometry.frame import Frame
from tests.support.known import table


def test_a_plot_is_scored_against_its_list_of_stems(stand, cli):
    Path("forest/plots").mkdir(parents=True)
    np.save("forest/plots/a.npy", stand.points[::6] + [5e5, 4e6, 100])
    Path("forest/plots/unlisted.npy").touch()
    rows = [f"a,{x + 5e5},{y + 4e6},{d + 0.05}" for x, y, _, d in stand.inventory[1:, :4]]
    Path("forest/stems.csv").write_text("\n".join(["plot,x,y,dbh", *rows, "a,0,0,"]))
    cli("test --config axis_field/forest_plots --data.root=forest")
    (row,) = table(next(Path("runs").rglob("shapes.csv")))
    assert (float(row["stem_recall"]), float(row["unlisted_stems"])) == (0.75, 1)
    assert float(row["dbh_error"]) == pytest.approx(5, abs=0.4)
    assert "tree_volume_error" not in row


def test_generated_stands_carry_their_truth():
    bare, in_leaf = GeneratedStands(test=1, trees=1, degrees=1.0).shapes("test")
    assert (bare.trees == in_leaf.trees).all()
    points = bare.frame.centre + bare.frame.scale * bare.points[bare.objects == 0]
    assert points[points[:, 2].argmin()] == pytest.approx(bare.trees[0, :3], abs=0.4)
    assert in_leaf.labels[in_leaf.objects == 0].any() and not bare.labels[bare.objects == 0].any()


def test_a_stand_moves_with_its_skeleton(plot):
    moved = Frame(np.array([10.0, 20, 30]), 2.0).restore(plot)
    feet = moved.nodes[moved.survey.roots]
    assert moved.stand.ground_levels(feet[:, :2]) == pytest.approx(feet[:, 2], abs=0.06)
    assert moved.stand.area == pytest.approx(4 * plot.stand.area)
