"""`EnsembleSeg` through the training commands."""

from pathlib import Path

import numpy as np
import pytest
import torch

import skelight
from skelight.human.aggregation import adaptive_weights
from skelight.nets import ModifiedPointNet
from skelight.training.arguments import packaged_configs
from skelight.weights import load_weights
from tests.support import miniatures, puppets
from tests.support.known import logged, state, table

pytestmark = pytest.mark.usefixtures("body_bank")
SMOKE = "--config overlays/smoke"
PAPER = f"--config paper/ensemble_seg/generated {SMOKE}"
SMALL = '--model.encoder_args={"size":"small"}'
TINY = '--model.encoder_args={"width":32,"depth":1} --model.echoes=2 --data.batch_size=4'
RULES = ("majority", "average", "accuracy_weighted", "miou_weighted")
NEED_OTHER_DATA = ("ensemble_seg/rigged", "ensemble_seg/utd_mhad")
CONFIGS = [n for n in packaged_configs() if "ensemble_seg/" in n and n not in NEED_OTHER_DATA]


@pytest.mark.parametrize("config", CONFIGS)
def test_every_config_runs(cli, config):
    name, options = config.rpartition("/")[2], f"--config {config} {SMOKE} --data.limit=3"
    if name == "itop":
        miniatures.itop(Path("data/itop"))
    elif name not in ("generated", "second_stage"):
        puppets.mix(Path("data"))
    if name not in ("dancedb", "ehf", "kids"):
        cli(
            f"fit {options} --trainer.max_epochs=1 --name fit {'--data.copies=1' * (name == 'mix')}"
        )
        options = "--ckpt_path runs/fit/checkpoints/best.ckpt"
    cli(f"test {options} --name test")
    errors = [
        float(row["mpjpe_mm"]) for row in table("runs/test/shapes.csv") if row.get("mpjpe_mm")
    ]
    assert bool(errors) == (name != "kids")
    if errors:
        assert logged("runs/test", "test/mpjpe_mm") == [pytest.approx(np.mean(errors), rel=1e-5)]


@pytest.mark.parametrize("size", ["original", "small", "medium", "large"])
def test_a_pointnet_ignores_the_order_of_its_points(size):
    torch.manual_seed(0)
    network, points, order = (
        ModifiedPointNet(size).eval(),
        torch.randn(2, 50, 3),
        torch.randperm(50),
    )
    features = network(points)
    assert features.shape == (2, 50, {"small": 256, "large": 512}.get(size, 128))
    torch.testing.assert_close(network(points[:, order]), features[:, order])


@pytest.mark.parametrize(
    ("schedule", "sampler", "rates"),
    [
        ("constant", "random", np.ones(8)),
        ("exponential", "farthest", 0.03 ** (np.arange(8) / 8)),
        ("cyclical", "cluster_knn", np.tile([1, 0.5], 4)),
    ],
)
def test_the_papers_schedules_and_samplers(cli, schedule, sampler, rates):
    watch = "--trainer.callbacks+=lightning.pytorch.callbacks.LearningRateMonitor"
    options = f"--model.schedule={schedule} --data.sampler={sampler} --data.batch_size=2"
    cli(f"fit {PAPER} {SMALL} --model.members=1 {options} {watch} --name a")
    np.testing.assert_allclose(logged("runs/a", "lr-Adam"), 0.002 * rates, rtol=1e-5)


def test_members_trained_apart_combine_and_one_test_scores_every_rule(cli):
    for n in range(3):
        cli(
            f"fit {PAPER} {SMALL} --model.members=1 --model.first_member={n} "
            f"--seed_everything={n} --name m{n}"
        )
    files = ",".join(f"runs/m{n}/checkpoints/last.ckpt" for n in range(3))
    cli(f"test {PAPER} {SMALL} --model.weights=[{files}] --name all")
    accuracies = {rule: logged("runs/all", f"test/accuracy_{rule}")[0] for rule in RULES}
    assert logged("runs/all", "test/accuracy") == [accuracies["accuracy_weighted"]]
    assert logged("runs/all", "test/mpjpe_mm") == logged("runs/all", "test/mpjpe_mm_limit_radius")
    errors = {logged("runs/all", f"test/mpjpe_mm_{rule}")[0] for rule in RULES}
    assert logged("runs/all", "test/mpjpe_mm_centroid") and len(errors) > 1

    cli(
        f"fit {PAPER} {SMALL} --model.weights=[{files}] --trainer.limit_train_batches=1 "
        "--model.learning_rate=0 --name joined"
    )
    model = load_weights("runs/joined/checkpoints/last.ckpt").model
    assert all(
        torch.equal(model.members[n].parts.weight, state(f"m{n}")["model.members.0.parts.weight"])
        for n in range(3)
    )
    for n in range(3):
        own = [logged(f"runs/m{n}", f"val/{name}")[-1] for name in ("accuracy", "miou")]
        assert state(f"m{n}")["model.scores"][:, 0].tolist() == pytest.approx(own)
    predictions = model.predictions(torch.rand(64, 3))
    weights = adaptive_weights(model.scores[1].double().numpy(), 0.1, 1)
    expected = sum(
        weight * prediction.probabilities
        for weight, prediction in zip(weights, predictions, strict=True)
    )
    np.testing.assert_allclose(
        model.aggregate(predictions, "miou_weighted").probabilities, expected
    )

    mesh = puppets.puppet()[0]
    standing = skelight.extract(mesh, weights="runs/joined/checkpoints/last.ckpt", up="y")
    mesh.vertices = mesh.vertices[:, [0, 2, 1]] * [1, -1, 1]
    lying = skelight.extract(mesh, weights="runs/joined/checkpoints/last.ckpt", up="z")
    np.testing.assert_allclose(lying.nodes, standing.nodes[:, [0, 2, 1]] * [1, -1, 1], atol=1e-9)


@pytest.mark.parametrize(
    "config", [f"{PAPER} {SMALL}", f"--config ensemble_seg/generated {SMOKE} {TINY}"]
)
def test_a_resumed_fit_ends_like_an_unbroken_one(cli, config):
    start = f"fit {config} --model.schedule=constant --data.val=2"
    cli(f"{start} --name whole")
    cli(f"{start} --trainer.max_epochs=1 --name broken")
    cli("fit --ckpt_path runs/broken/checkpoints/last.ckpt --trainer.max_epochs=2")
    whole, resumed = state("whole"), state("broken")
    assert all(torch.equal(whole[key], resumed[key]) for key in whole)


def test_two_processes_score_the_members_like_one(cli, shell):
    ddp = "--config overlays/ddp --trainer.accelerator=cpu --trainer.devices=2"
    shell(f"fit {PAPER} {SMALL} --model.members=1 --data.limit=5 {ddp} --name fit")
    cli(
        "validate --ckpt_path runs/fit/checkpoints/last.ckpt --name one "
        "--trainer.strategy=auto --trainer.devices=1"
    )
    alone = [logged("runs/one", f"val/{name}")[0] for name in ("accuracy", "miou")]
    assert state("fit")["model.scores"][:, 0].tolist() == pytest.approx(alone, abs=0.02)


def test_the_papers_member_learns(cli):
    sizes = "--data.points=256 --data.batch_size=8 --data.train=320 --data.val=12"
    options = f"{SMALL} --model.members=1 {sizes} --trainer.max_epochs=3"
    cli(f"fit --config paper/ensemble_seg/generated {options} --name a")
    assert logged("runs/a", "val/accuracy")[-1] > 0.27  # always naming the largest part gives 0.1


def test_the_default_member_learns(cli):
    small = '--model.encoder_args={"width":64,"depth":2} --model.learning_rate=0.01'
    sizes = "--data.plain=true --data.batch_size=4 --model.echoes=1 --data.train=160 --data.val=8"
    cli(f"fit --config ensemble_seg/generated {small} {sizes} --trainer.max_epochs=3 --name a")
    errors = logged("runs/a", "val/mpjpe_mm")
    assert errors[-1] < 0.8 * errors[0] and logged("runs/a", "val/accuracy")[-1] > 0.22
