"""The training commands, driven as a user would."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import skelight
from skelight.training.arguments import packaged_configs
from tests.support import miniatures
from tests.support.known import capsule, logged, table
from tests.support.methods import TINY

SMOKE = "--config overlays/smoke --data.limit=5"
PAPER = f"--config paper/skeleton_point/generated {SMOKE}"
DATA = {
    "shapenet": miniatures.point2skeleton,
    "soybean_mvs": miniatures.soybean,
    "itop": miniatures.itop,
    "folder": miniatures.folder,
}
METHODS = [name for name in packaged_configs() if "skeleton_point/" in name or "link_gae/" in name]
MINE = "--model.encoder=tests.training.test_training.Mine"
STORED = Path(__file__).parents[1] / "stored/0.4.0/skeleton_point.ckpt"


def state(path):
    return torch.load(path, weights_only=True)["state_dict"]


@pytest.mark.parametrize("config", METHODS)
def test_every_config_fits_and_tests(cli, config):
    options = "--model.weights=medial" if "link_gae" in config else ""
    if make := DATA.get(config.rpartition("/")[2]):
        make(Path("set"))
        options += " --data.root=set"
    cli(f"fit --config {config} {SMOKE} {options} --trainer.max_epochs=1 --name fit")
    files = {file.name for file in Path("runs/fit").rglob("*.*")}
    assert files == {"config.yaml", "best.ckpt", "last.ckpt", "metrics.csv", "shapes.csv"}
    cli("test --ckpt_path runs/fit/checkpoints/best.ckpt --name test")
    rows = table("runs/test/shapes.csv")
    assert len({row["id"] for row in rows}) == len(rows) > 0
    for name in ("chamfer", "f1", "reconstruction", *["link_f1"] * ("link_gae" in config)):
        category = rows[0]["category"]
        for key, among in {
            name: rows,
            f"{name}/{category}": [r for r in rows if r["category"] == category],
        }.items():
            mean = np.mean([float(row[name]) for row in among])
            assert logged("runs/test", f"test/{key}") == [pytest.approx(mean, rel=1e-5)]


def test_the_ablation_overlays_combine(cli):
    cli(f"fit {PAPER} --config ablation/pointnet --config ablation/no_uniformity --name a")
    assert any("lift" in key for key in state("runs/a/checkpoints/last.ckpt"))
    weights = {"point_to_sphere": 0.3, "sampling": 0.4, "radius": 0.05}
    total = sum(weight * logged("runs/a", f"train/{name}")[-1] for name, weight in weights.items())
    assert logged("runs/a", "train/loss")[-1] == pytest.approx(total, rel=1e-5)


def test_baselines_go_through_the_same_callbacks(cli):
    for name in ("farthest", "kmeans", "kmeans_fit"):
        cli(f"validate {PAPER} --config baselines/{name} --data.points=1000 --name {name}")
    for row in table("runs/farthest/shapes.csv"):  # samples have no radius and lie on the cloud
        assert float(row["reconstruction"]) == pytest.approx(float(row["chamfer"]), abs=1e-6)
    fitted, plain = (logged(f"runs/{n}", "val/reconstruction")[0] for n in ("kmeans_fit", "kmeans"))
    assert fitted < plain / 2


@pytest.mark.parametrize("config", ["paper/skeleton_point/generated", "skeleton_point/generated"])
def test_a_resumed_fit_ends_like_an_unbroken_one(cli, config):
    start = f"fit --config {config} {SMOKE} --model.schedule=constant --model.spreading_share=0"
    cli(f"{start} --trainer.max_epochs=3 --name whole")
    cli(f"{start} --trainer.max_epochs=1 --name broken")
    cli("fit --ckpt_path runs/broken/checkpoints/last.ckpt --trainer.max_epochs=3")
    whole, resumed = (state(f"runs/{name}/checkpoints/last.ckpt") for name in ("whole", "broken"))
    assert all(torch.equal(whole[key], resumed[key]) for key in whole)
    assert logged("runs/broken", "val/loss") == logged("runs/whole", "val/loss")
    assert len(list(Path("runs").iterdir())) == 2


def test_predict_and_extract_agree_and_typed_values_win(cli):
    miniatures.folder(Path("data/scans"))
    cli(f"fit --config skeleton_point/folder {SMOKE} --trainer.max_epochs=1 --name fit")
    shutil.move("runs/fit/checkpoints/last.ckpt", "moved.ckpt")
    cli("predict --ckpt_path moved.ckpt --model.nodes=30 --data.limit=6 --name out")
    assert len(list(Path("runs/out/predictions").rglob("*.json"))) == 6
    predicted = skelight.Skeleton.load("runs/out/predictions/thin/scan1.xyz.json")
    extracted = skelight.extract("data/scans/thin/scan1.xyz", weights="moved.ckpt", nodes=30)
    assert len(predicted.nodes) == 30
    np.testing.assert_array_equal(predicted.balls, extracted.balls)


def test_a_link_checkpoint_is_enough_and_its_parent_stays_frozen(cli):
    cli(f"fit {PAPER} --trainer.max_epochs=1 --name points")
    parent = state("runs/points/checkpoints/last.ckpt")
    options = "--model.weights=runs/points/checkpoints/last.ckpt --name links"
    cli(f"fit --config paper/link_gae/generated {SMOKE} {options}")
    shutil.rmtree("runs/points")
    child = state("runs/links/checkpoints/last.ckpt")
    assert all(torch.equal(parent[key], child[key]) for key in parent)
    np.save("rod.npy", capsule(0.2, 0.8)[0])
    cli("extract rod.npy --weights runs/links/checkpoints/last.ckpt")
    assert len(skelight.Skeleton.load("skeletons/rod.json").edges) > 0
    cli("test --ckpt_path runs/links/checkpoints/last.ckpt --name test")
    assert logged("runs/test", "test/link_f1")


def test_a_fit_prints_its_headline_scores_and_nothing_else(cli, capfd, caplog, recwarn):
    cli(f"fit {PAPER} --trainer.enable_progress_bar=false --name a")
    printed = capfd.readouterr()
    first, *figures, last = printed.out.splitlines()
    assert (first, last) == ("fit: SkeletonPoint on 1 x cpu", "The run is in runs/a")
    assert 4 < len(figures) <= 12 and not (printed.err or caplog.records or recwarn.list)
    for key, value in map(str.split, figures):
        assert float(value) == pytest.approx(logged("runs/a", key)[-1], rel=1e-3)


def test_the_runs_seed_decides_weights_order_and_augmentation(cli):
    for name, seed in {"a": 1, "b": 1, "c": 2}.items():
        cli(f"fit {TINY} --data.augment=true --seed_everything={seed} --name {name}")
    a, b, c = (logged(f"runs/{name}", "train/loss") for name in "abc")
    assert a == b != c


class Mine(torch.nn.Linear):
    out_channels = 8

    def __init__(self):
        super().__init__(3, 8)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fit --config skeleton_point/nothing", "skeleton_point/shapenet"),
        ("fit --config paper/skeleton_point/shapenet", "ShapeNet .* was not found"),
        (f"test {PAPER}", "untrained"),
        (f"fit {PAPER} --config baselines/kmeans", "nothing to train"),
        (f"fit {PAPER} --model.weights=medial", "another network.*--model.weights=null"),
        (f"fit --config skeleton_point/folder {MINE}", "another network.*--model.weights=null"),
        (f"fit --ckpt_path {STORED} {MINE}", "refuses .*--model.encoder_args=null"),
        (f"fit --ckpt_path {STORED} {MINE} --model.encoder_args=null", "network.*out --ckpt_path"),
        (f"fit {PAPER} --model.nodez=3", "nodez"),
        (f"fit {PAPER} --model.encoder=no.Such", "cannot import the encoder"),
        (f"fit {PAPER} --model.learning_rate=.inf", "not finite"),
        (f"fit {PAPER} --name taken", "exists"),
        ("test --ckpt_path gone.ckpt", "gone.ckpt: No such file"),
    ],
)
def test_mistakes_get_a_message(cli, command, cause):
    miniatures.write(Path("runs/taken/metrics.csv"), "step\n")
    with pytest.raises(SystemExit, match=cause):
        cli(command)
