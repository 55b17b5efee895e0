"""What users stored with a release opens whole. Each file in stored/ was written by its release."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from skelight import Skeleton
from skelight.curve.votes import collect_votes
from skelight.geometry.octree import Octree
from skelight.training.arguments import expand
from skelight.weights import load_weights, read_checkpoint
from tests.support.known import logged

STORED = Path(__file__).with_name("stored")
# What `skelight test` of 0.4.0 gave for its own checkpoints.
SCORES = json.loads((STORED / "0.4.0/scores.json").read_text())


@pytest.mark.parametrize("file", sorted(STORED.glob("skeleton-*")), ids=lambda file: file.name)
def test_a_skeleton_comes_back_and_is_written_again_unchanged(tmp_path, file):
    Skeleton.load(file).save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(file.read_text())


@pytest.mark.parametrize("file", sorted(STORED.glob("config-*")), ids=lambda file: file.name)
def test_a_config_still_trains(cli, file):
    cli(f"fit --config {file} --name again")
    assert np.isfinite(logged("runs/again", "val/loss")[0])


def test_a_curve_checkpoint_votes_as_it_did_in_its_release():
    """The steps after the network have changed since, and so have its scores."""
    n = np.arange(3000)
    x, y = 0.1 * np.cos(2.4 * n) + (n / 3000) ** 2, 0.1 * np.sin(2.4 * n)
    network = load_weights(STORED / "0.4.0/axis_field.ckpt").model.points
    votes = collect_votes(network, Octree(np.column_stack([x, y, n / 1500])))
    outputs = votes.radii, votes.errors, votes.landmarks, votes.probabilities[:, 0]
    expected = [0.00958, 0.49007, 0.14663, 0.2764]
    assert [output.mean() for output in outputs] == pytest.approx(expected, rel=0.002)


def test_a_human_checkpoint_votes_and_refines_as_it_did_in_its_release():
    """The choice of its views has changed since, and so have its scores."""
    n, member = (
        torch.arange(2048.0),
        load_weights(STORED / "0.4.0/ensemble_seg.ckpt").model.members[0],
    )
    x, z = 0.2 * (2.4 * n).cos() + (n / 2048) ** 2, 0.1 * (2.4 * n).sin()
    points = torch.stack([x, n / 1024, z], dim=1)[None]
    votes = member.vote(points, torch.arange(0, 2048, 16)[None])
    probabilities = votes.logits.softmax(dim=-1).repeat_interleave(16, dim=1)
    fine = member.refiner(points, probabilities, votes.pose)
    labels = member.labeller(points, probabilities, fine)
    outputs = votes.logits, votes.joints, votes.axes, fine.joints - votes.pose.joints, labels
    expected = [0.872471, 0.48598, 0.470683, 0.000396, 2.012419]
    assert [own.abs().mean().item() for own in outputs] == pytest.approx(
        expected, rel=0.002, abs=1e-6
    )


@pytest.mark.parametrize("method", SCORES)
def test_a_checkpoint_scores_as_it_did_in_its_release(cli, method):
    cli(f"test --ckpt_path {STORED}/0.4.0/{method}.ckpt --name again")
    for key, value in SCORES[method].items():
        # The medial fit has changed since. These scores come from the networks alone.
        if method in ("skeleton_point", "link_gae") and key not in ("test/loss", "test/link_f1"):
            continue
        if method in ("axis_field", "ensemble_seg"):  # whose votes are compared above
            assert np.isfinite(logged("runs/again", key)[-1]), key
            continue
        assert logged("runs/again", key)[-1] == pytest.approx(value, rel=0.01, abs=1e-3), key


@pytest.mark.parametrize("method", ["skeleton_point", "link_gae", "axis_field"])
def test_a_fit_resumes_from_a_checkpoint_with_its_optimiser(cli, method):
    checkpoint = STORED / f"0.4.0/{method}.ckpt"
    epoch = read_checkpoint(checkpoint)["epoch"]
    cli(f"fit --ckpt_path {checkpoint} --trainer.max_epochs={epoch + 2} --name again")
    assert read_checkpoint(Path("runs/again/checkpoints/last.ckpt"))["epoch"] == epoch + 1


@pytest.mark.parametrize("method", SCORES)
def test_a_config_of_each_module_still_trains(cli, method):
    parent = f"--model.weights={STORED}/0.4.0/skeleton_point.ckpt" * (method == "link_gae")
    cli(f"fit --config {STORED}/0.4.0/{method}.yaml {parent} --trainer.max_epochs=1 --name again")
    assert np.isfinite(logged("runs/again", "val/loss")[0])


def test_a_config_that_names_a_moved_class_is_migrated(cli):
    Path("fsdp.yaml").write_text("trainer: {strategy: skelight.cli.sharding.ShardedStrategy}")
    assert "skelight.training.sharding.ShardedStrategy" in expand(["fit", "-c", "fsdp.yaml"])[-1]
