"""Labels that a file already has, series of scans, and the commands that score and learn them."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import skelight
from skelight.core.labels import Label
from skelight.core.organs import organs_of
from skelight.curve.votes import collect_votes
from skelight.geometry.octree import Octree
from skelight.weights import load_weights
from tests.support.known import logged, table


def test_a_files_own_leaves_keep_their_numbers(cli, plant):
    numbers = np.array([0, 9, 4, 4, 7])[plant.organs]  # two blades are one compound leaf
    plant.save(Path("a.txt"), organs=numbers)
    cli("extract a.txt --labels organ --format csv,labels")
    assert [row["leaf"] for row in table("skeletons/a.leaves.csv")] == ["4", "7", "9"]
    written = skelight.read("skeletons/a.labels.ply", attributes=["leaf", "object"]).attributes
    np.testing.assert_array_equal(written["leaf"].clip(0), numbers)
    assert (written["object"] == 0).all()


def test_classes_alone_decide_stem_and_leaf_and_the_graph_the_rest(plant):
    words = np.where((plant.organs == 0) | (plant.organs == 1), "Stem", "leaf")
    cloud = skelight.Cloud(plant.points, attributes={"class": words})
    survey = skelight.extract(cloud, labels="class").survey
    np.testing.assert_array_equal(survey.labels, words == "leaf")
    assert (survey.point_leaves == np.array([-1, -1, 1, 2, 3])[plant.organs]).mean() > 0.99


def test_labels_that_mean_something_else_are_doubted_or_can_be_named(plant):
    cloud = skelight.Cloud(plant.points, attributes={"wood": 1 * (plant.organs == 0)})
    assert "do not look like it" in " ".join(skelight.extract(cloud, labels="wood").warnings)
    assert len(skelight.extract(cloud, labels="wood:stem=1,leaf=0").measure().leaves) == 4
    assert organs_of(np.arange(4.0), "c:soil=0,stem=1").tolist() == [-1, 0, 2, 3]


@pytest.mark.parametrize(
    ("request_", "value", "cause"),
    [("class", 0, "class"), ("organ", -7, "unknown label -7"), ("organ:twig=1", 0, "twig=1")],
)
def test_a_missing_column_or_an_unknown_value_is_named(plant, tmp_path, request_, value, cause):
    plant.save(tmp_path / "a.txt", organs=np.append(plant.organs[1:], value))
    with pytest.raises(skelight.SkelightError, match=cause):
        skelight.extract(tmp_path / "a.txt", labels=request_)


def test_leaves_keep_their_numbers_when_the_pot_turns_and_one_falls(cli, grow):
    days = {2: grow(0.8, 3), 9: grow(0.9), 10: grow(1.0)}
    for day, plant in days.items():
        kept = (plant.organs != 1) | (day < 10)
        plant.points = Rotation.from_euler("z", day).apply(plant.points[kept])
        plant.organs = plant.organs[kept]
        plant.save(Path(f"plant/day{day}.txt"))
    cli("extract plant --growth --jobs 1 --format csv,labels")
    rows = table("skeletons/growth.csv")
    assert [(row["file"], int(row["leaf"])) for row in rows] == [
        (f"day{day}.txt", leaf)
        for day, plant in days.items()
        for leaf in np.unique(plant.organs)[1:]
    ]
    lengths = [float(row["length"]) for row in rows if row["leaf"] == "2"]
    assert lengths == pytest.approx([0.24, 0.27, 0.3], rel=0.08)
    assert {row["leaf"] for row in table("skeletons/day10.leaves.csv")} == {"2", "3", "4"}
    written = skelight.read("skeletons/day10.labels.ply", attributes=["leaf"]).attributes["leaf"]
    assert (written.clip(0) == days[10].organs).mean() > 0.97
    cli("extract plant --growth --jobs 1")
    assert table("skeletons/growth.csv") == rows and Path("skeletons/growth.png").exists()
    with pytest.raises(SystemExit, match="two or more scans"):
        cli("extract plant/day2.txt --growth --out other")


def test_crops_are_split_by_plant_and_each_group_weighs_the_same(cli, grow):
    small, large = grow(0.9, density=40_000), grow(density=40_000)
    for name in ("a_D1", "b_D1", "a_D2", "b_D2"):
        (small if name.endswith("1") else large).save(Path(f"crops/series/{name}.txt"))
    for name in "12":  # labelled with a leaf too few
        large.save(Path(f"crops/maize_area/{name}.txt"), organs=large.organs.clip(0, 3))
    area = sum(blade.area for blade in large.blades)
    Path("crops_leaf_areas.csv").write_text(f"plant,leaf,area_m2\n2,1,{area}\n2,2,{area}\n")
    cli("test --config axis_field/crops --data.root=crops --name a")
    scans = {row["id"] for row in table("runs/a/shapes.csv")}
    assert scans == {"maize_area/2", "series/b_D1", "series/b_D2"}
    expected = {"whole_plant": 1, "leaf_count_exact": 0.5, "leaf_area_error": 50}
    for name, value in (expected | {"leaves_tracked": 1, "heading_stable": 1}).items():
        assert logged("runs/a", f"test/{name}") == [pytest.approx(value, rel=0.05)], name


def test_point_labels_alone_fine_tune_and_leave_the_radii_alone(cli, grow):
    """These scans call the lower part of each blade a stalk, which the shipped weights do not."""
    plant = grow(density=30_000)
    is_leaf = (plant.organs > 0) & (np.hypot(*plant.points.T[:2]) > 0.07)
    for name in "abc":
        plant.points += 0.01
        plant.save(Path(f"scans/{name}.txt"), "x y z label", is_leaf)
    fit = "fit --config axis_field/folder --data.root=scans --model.views=1 --model.cells=800"
    cli(f"{fit} --data.shapes_per_epoch=24 --trainer.max_epochs=1 --name a")
    tuned, octree, errors = "runs/a/checkpoints/last.ckpt", Octree(plant.points), []
    for weights in ("curve", tuned):
        votes = collect_votes(load_weights(weights).model.points, octree)
        leaf = np.repeat(votes.probabilities[:, Label.LEAF], votes.cells.counts)
        errors.append(np.abs(leaf - octree.gather(is_leaf)).mean())
    assert errors[1] < 0.98 * errors[0]
    after = skelight.extract(plant.points, weights=tuned)
    assert after.measure().summary[0]["diameter"] == pytest.approx(0.016, rel=0.05)
    with pytest.raises(SystemExit, match="organ"):
        cli(f"{fit} --data.labels=organ --name b")
