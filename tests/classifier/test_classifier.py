"""`KernelCNN`, its features and metrics, and `classify`."""

from pathlib import Path

import numpy as np
import pytest
import torch
import trimesh
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.transform import Rotation
from skelight.callbacks import ClassAccuracy
from skelight.datamodules import GeneratedSolids, base

import skelight
from skelight.batch import Classification, Shape
from skelight.classification import Classifier
from skelight.classifier.networks import CommunityBranch
from skelight.kernel.geodesics import GeodesicGraph
from skelight.kernel.graph_features import graph_features, in_unit_sphere
from skelight.kinds import locate
from skelight.weights import load_weights
from tests.support import miniatures
from tests.support.known import box, capsule, logged, state, table

SMOKE = "--config overlays/smoke"
DEFAULT = f"--config kernel_cnn/generated {SMOKE} --data.families=[tube,plate]"
GRID = np.mgrid[:8, :8, :4].reshape(3, -1).T.astype(float)
AWKWARD = {
    "flat": box([1, 1, 1], 300, 0) * [1, 1, 0],
    "line": np.linspace(0, 1, 40)[:, None] * [0, 1, 0],
    "gridded": GRID,
    "duplicated": np.tile(GRID[::9], (20, 1)),
    "in pieces": np.vstack([GRID, GRID + 30]),
}


def furniture(*boxes):
    """Z up, from each box's sides and centre."""
    parts = [trimesh.creation.box(sides).apply_translation(centre) for sides, centre in boxes]
    return trimesh.util.concatenate(parts)


def legs(x, y, height):
    return [([0.05, 0.05, height], [a * x, b * y, height / 2]) for a in (-1, 1) for b in (-1, 1)]


TABLE = furniture(([1.6, 0.9, 0.04], [0, 0, 0.74]), *legs(0.72, 0.38, 0.72))
CHAIR = furniture(
    ([0.45, 0.45, 0.04], [0, 0, 0.45]), ([0.45, 0.04, 0.5], [0, 0.21, 0.7]), *legs(0.2, 0.2, 0.44)
)


def two_classes(root, each=12):
    """Rods and slabs, which their geodesics alone tell apart."""
    rng = np.random.default_rng(0)
    for n in range(each):
        rod = capsule(rng.uniform(0.03, 0.06), 1, 300, n)[0]
        slab = box([1, rng.uniform(0.7, 1), 0.05], 300, n)
        for name, points in (("rod", rod), ("=slab", slab)):
            miniatures.write(root / name / f"{n}.xyz", miniatures.columns(points))


def test_graph_features_ignore_rotation_and_order_and_match_dijkstra():
    points, rng = capsule(0.2, 0.8, 400)[0], np.random.default_rng(0)
    ours = graph_features(points, "geodesic")
    moved = graph_features(3 * rng.permutation(Rotation.random(rng=rng).apply(points)), "geodesic")
    for name, values in ours.items():
        np.testing.assert_allclose(moved[name], values, atol=2e-3)
    points = in_unit_sphere(points)
    geodesics = dijkstra(GeodesicGraph.linking(points).links)
    seeds = [np.linalg.norm(points, axis=1).argmax()]
    while len(seeds) < 32:
        seeds.append(geodesics[seeds].min(axis=0).argmax())
    found, true = -np.log(ours["kernels"][..., 0].astype(float)), geodesics[np.ix_(seeds, seeds)]
    np.testing.assert_allclose(found / found.max(), true / true.max(), atol=2e-3)


@pytest.mark.parametrize("graph", ["geodesic", "alpha"])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_clouds_have_features(name, graph):
    features = graph_features(np.unique(AWKWARD[name], axis=0), graph)
    assert len(features["kernels"]) == (32 if graph == "geodesic" else 10)
    assert all(np.isfinite(values).all() for values in features.values())


def test_the_order_of_communities_makes_no_difference():
    torch.manual_seed(0)
    branch, order = CommunityBranch(5).eval(), torch.randperm(32)
    for parameter in branch.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    profiles, kernels = torch.randn(2, 32, 30), torch.rand(2, 32, 32, 4)
    scores = branch(profiles, kernels)
    torch.testing.assert_close(branch(profiles[:, order], kernels[:, order][:, :, order]), scores)
    assert not torch.allclose(branch(profiles, kernels[:, order]), scores, atol=1e-3)


def test_the_metrics_of_four_answers():
    metric = ClassAccuracy()
    answers = [("a", "a", 0.9), ("a", "a", 0.9), ("a", "b", 0.9), ("b", "unknown", 0.5)]
    rows = [
        metric.row(Classification(Shape("", true, None, None), [(found, probability), ("b", 0.1)]))
        for true, found, probability in answers
    ]
    assert metric.pooled(rows) == pytest.approx(
        {
            "accuracy": 1 / 2,
            "accuracy/a": 2 / 3,
            "accuracy/b": 0,
            "class_accuracy": 1 / 3,
            "closed_set_accuracy": 3 / 4,
            "unknown": 1 / 4,
            "confidence": 0.8,
            "calibration_error": (3 * (0.9 - 2 / 3) + 0.5) / 4,
        }
    )


def test_an_interrupted_preparation_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(base, "_SHAPES_PER_FILE", 2)
    loaded, load = [], GeneratedSolids.load

    def counting(self, item):
        loaded.append(item.id[-1])
        if len(loaded) == 4:
            raise KeyboardInterrupt
        return load(self, item)

    def shapes(cache):
        data = GeneratedSolids(test=4, points=64, graph="geodesic", cache_dir=str(tmp_path / cache))
        return data.shapes("test")

    whole = shapes("whole")
    monkeypatch.setattr(GeneratedSolids, "load", counting)
    with pytest.raises(KeyboardInterrupt):
        shapes("broken")
    for resumed, own in zip(shapes("broken"), whole, strict=True):
        np.testing.assert_array_equal(resumed.kernels, own.kernels)
    assert "".join(loaded) == "012323"


@pytest.mark.parametrize("branch", ["points", "graph"])
def test_each_branch_learns_and_predict_agrees_with_classify(cli, branch):
    two_classes(Path("data/scans"))
    cli(
        f"fit --config kernel_cnn/folder --config ablation/{branch}_alone --model.weights=null "
        "--model.up=y --data.batch_size=6 --data.test_share=0.3 --trainer.max_epochs=8 --name fit"
    )
    checkpoint = "runs/fit/checkpoints/last.ckpt"
    cli(f"test --ckpt_path {checkpoint} --data.turn=heading --name test")
    assert logged("runs/test", "test/accuracy") == [1]
    slabs, rods = (list(row.values()) for row in table("runs/test/confusion.csv"))
    assert (slabs[0], slabs[2], rods[1], int(slabs[1]) + int(rods[2])) == ("'=slab", "0", "0", 7)
    cli(f"predict --ckpt_path {checkpoint} --name out")
    predicted = table("runs/out/predictions.csv")[-1]
    best = skelight.classify(f"data/scans/{predicted['id']}", "y", weights=checkpoint)[0]
    assert best == ("rod", pytest.approx(float(predicted["probability"]))) and best[1] > 0.7


def test_shipped_weights_adapt_to_just_the_users_classes(cli):
    two_classes(Path("data/scans"), 4)
    for old, new in (("rod", "lamp"), ("=slab", "door")):
        Path("data/scans", old).rename(Path("data/scans", new))
    cli("fit --config kernel_cnn/folder --trainer.max_epochs=1 --name fit")
    found = skelight.classify(CHAIR, weights="runs/fit/checkpoints/last.ckpt")
    assert dict(found).keys() == {"door", "lamp", "unknown"}


def test_the_papers_network_learns_its_training_shapes(cli):
    cli(
        f"fit --config paper/kernel_cnn/generated {SMOKE} --trainer.max_epochs=70 "
        "--data.batch_size=2 --trainer.check_val_every_n_epoch=70 --name fit"
    )
    losses = logged("runs/fit", "train/loss")
    assert np.mean(losses[-4:]) < losses[0] / 4
    cli("test --ckpt_path runs/fit/checkpoints/best.ckpt --name test")
    assert len(logged("runs/test", "test/accuracy")) == 1


def test_a_frozen_branch_stays_also_through_a_resume(cli):
    start = f"fit {DEFAULT} --data.batch_size=4 --model.schedule=constant"
    cli(f"{start} --config ablation/points_alone --trainer.max_epochs=1 --name points")
    parent = "--model.weights=runs/points/checkpoints/last.ckpt --model.frozen=true"
    cli(f"{start} {parent} --trainer.max_epochs=1 --name both")
    cli("fit --ckpt_path runs/both/checkpoints/last.ckpt --trainer.max_epochs=2")
    own = {k: v for k, v in state("points").items() if not k.endswith(("trust", "threshold"))}
    assert all(torch.equal(value, state("both")[key]) for key, value in own.items())
    assert len(logged("runs/both", "train/graph")) == 4


@pytest.mark.parametrize(("mesh", "name"), [(TABLE, "table"), (CHAIR, "chair")])
def test_shipped_weights_name_furniture_in_any_pose_and_unit_and_on_a_floor(mesh, name):
    probabilities = skelight.classify(mesh)
    assert len(probabilities) == 41 and sum(dict(probabilities).values()) == pytest.approx(1)
    assert probabilities[0][0] == name
    assert probabilities == sorted(probabilities, key=lambda pair: -pair[1])
    moved = skelight.Cloud(1000 * mesh.vertices + 5e6, mesh.faces)
    assert dict(skelight.classify(moved)) == pytest.approx(dict(probabilities), abs=1e-3)
    points = mesh.sample(3000, seed=0)
    floor = np.random.default_rng(0).uniform(-1.5, 1.5, (4000, 3)) * [1, 1, 0]
    assert skelight.classify(points[:, [1, 2, 0]], up="y")[0][0] == name
    for seed, cloud in enumerate([points, points, np.vstack([points, floor])]):
        rotation = Rotation.random(rng=seed)
        found = Classifier().evidence(rotation.apply(cloud)).points
        assert found.has_floor == (cloud is not points)
        assert found.up @ rotation.apply([0, 0, 1]) > 0.99
        assert skelight.classify(rotation.apply(cloud))[0][0] == name
    assert sum(p.numel() for p in load_weights("classifier").model.parameters()) < 2_000_000


def test_shipped_weights_know_no_class_for_noise_or_a_ball():
    for points in (np.random.default_rng(1).random((3000, 3)), capsule(1, 0.01)[0]):
        assert skelight.classify(points)[0][0] == "unknown"


def test_a_checkpoint_of_0_4_0_classifies_and_learns_any_pose_without_a_change_to_it(cli):
    old = Path(__file__).parents[1] / "stored/0.4.0/kernel_cnn.ckpt"
    assert "unknown" not in dict(skelight.classify(CHAIR, weights=old))
    cli(
        f"fit --config {old.with_suffix('.yaml')} --model.weights={old} --model.any_pose=true "
        "--trainer.max_epochs=1 --name fit"
    )
    assert "unknown" in dict(skelight.classify(CHAIR, weights="runs/fit/checkpoints/last.ckpt"))
    new, kept = state("fit"), load_weights(old).model.branches.state_dict(prefix="model.branches.")
    assert all(torch.equal(value, new[key]) for key, value in kept.items())


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_clouds_are_classified(name):
    assert sum(share for _, share in skelight.classify(AWKWARD[name])) == pytest.approx(1)


def test_the_command_survives_a_bad_file_and_loses_none(cli, capsys):
    Path("in").mkdir()
    CHAIR.export("in/=chair.obj")
    miniatures.write(Path("in/bad.xyz"), "1 2 3\n")
    for _ in range(2):
        with pytest.raises(SystemExit, match="1"):
            cli("classify in --top 2 --out classes.csv --jobs 1")
    printed = capsys.readouterr()
    assert "=chair.obj: chair" in printed.out and "taking z as up" in printed.out
    assert "bad.xyz" in printed.err
    assert [row["rank"] for row in table("classes.csv")] == ["1", "2"]
    with pytest.raises(SystemExit, match="would be lost"):
        cli("classify in/=chair.obj --out in/bad.xyz")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"classify rod.npy --weights {locate('curve')}", "for extract"),
        (f"extract rod.npy --weights {locate('classifier')}", "for classify"),
        (f"fit {DEFAULT} --data.graph=alpha", "--data.graph=geodesic"),
        (f"fit {DEFAULT} --data.families=[tube]", "two categories"),
        (f"fit {DEFAULT} --model.weights=medial", "another network"),
        (f"fit {DEFAULT} --model.any_pose=true", "needs weights"),
        (f"test {DEFAULT}", "untrained"),
        (f"test {DEFAULT} --model.weights=classifier", "has no class"),
    ],
)
def test_mistakes_get_a_message(cli, command, cause):
    np.save("rod.npy", capsule(0.2, 0.8, 300)[0])
    with pytest.raises(SystemExit, match=cause):
        cli(command)
