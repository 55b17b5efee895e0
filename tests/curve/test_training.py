"""`AxisField` through the training commands."""

from pathlib import Path

import numpy as np
import pytest
import torch
from skelight.lightning_modules import AxisField

import skelight
from skelight.curve.settings import CurveSettings
from tests.support import miniatures
from tests.support.known import TRUNK, leaning, logged, table, tubes

SMOKE = "--config axis_field/generated --config overlays/smoke"


def test_it_learns_and_its_checkpoint_reaches_extract(cli):
    data = "--data.families=[rods] --data.points=1500 --data.train=560 --data.batch_size=2"
    cli(f"fit --config axis_field/generated {data} --data.val=2 --trainer.max_epochs=1 --name fit")
    rod = tubes(TRUNK, count=3000)
    skeleton = skelight.extract(rod, weights="runs/fit/checkpoints/best.ckpt")
    assert np.linalg.norm(skeleton.nodes[:, :2], axis=1).mean() < 0.25 * TRUNK[1]
    assert np.median(skeleton.radii) == pytest.approx(TRUNK[1], rel=0.3)
    losses = logged("runs/fit", "train/loss")
    assert np.mean(losses[-5:]) < 0.7 * np.mean(losses[:2])


def test_scores_are_logged_and_predict_agrees_with_extract(cli):
    options = "--config axis_field/generated --model.weights=curve --data.test=4 --data.points=5000"
    cli(f"test {options} --name test")
    rows = table("runs/test/shapes.csv")
    assert sorted(row["category"] for row in rows) == ["clean", "gaps", "noisy", "one_sided"]
    for name in ("axis_error", "length_error", "radius_error", "topology"):
        mean = np.mean([float(row[name]) for row in rows])
        assert logged("runs/test", f"test/{name}") == [pytest.approx(mean, rel=1e-5)]
    assert logged("runs/test", "test/axis_error")[0] < 0.3
    Path("scans").mkdir()
    np.save("scans/a.npy", tubes(TRUNK, (leaning([0, 0, 0.4], 50, 0.5), 0.01)) * 7 + 100)
    data = "--data=Folder --data.root=scans --data.points=null"
    cli(f"predict --model=AxisField --model.weights=curve {data} --name predict")
    (file,) = Path("runs/predict/predictions").glob("a*.json")
    np.testing.assert_allclose(
        skelight.Skeleton.load(file).balls, skelight.extract("scans/a.npy").balls, atol=2e-3
    )


def test_a_resumed_fit_ends_like_an_unbroken_one(cli):
    fit = f"fit {SMOKE} --model.schedule=constant"
    cli(f"{fit} --name whole")
    cli(f"{fit} --trainer.max_epochs=1 --name resumed")
    cli("fit --ckpt_path runs/resumed/checkpoints/last.ckpt --trainer.max_epochs=2")
    states = [
        torch.load(f"runs/{name}/checkpoints/last.ckpt")["state_dict"]
        for name in ("whole", "resumed")
    ]
    torch.testing.assert_close(*states, rtol=0, atol=0)


def test_settings_are_stored_and_pass_to_whatever_starts_from_them(cli):
    cli(f"fit {SMOKE} --trainer.max_epochs=1 --model.settings.load_odds=0 --name a")
    module = AxisField(weights="runs/a/checkpoints/last.ckpt", settings={"leaf_odds": 1})
    assert module.model.settings == CurveSettings(load_odds=0, leaf_odds=1)
    with pytest.raises(skelight.SkelightError, match="leaf_ods"):
        AxisField(settings={"leaf_ods": 1})


def test_another_encoder_trains(cli):
    cli(
        f"fit {SMOKE} --model.encoder=skelight.nets.PointNetEncoder --trainer.max_epochs=1 --name a"
    )
    assert np.isfinite(logged("runs/a", "val/axis_error")).all()
    assert any("encoder" in key for key in torch.load("runs/a/checkpoints/last.ckpt")["state_dict"])


def test_soybean3d_scores_forks_in_metres_and_their_angles(cli):
    Path("set").mkdir()
    rows = ["plant,x,y,z,angle_deg"]
    for plant, degrees in enumerate([30, 30, 45, 45, 60, 60, 75, 75]):
        limbs = (TRUNK[0], 0.005), (leaning([0, 0, 0.5], degrees, 0.3), 0.004)
        np.savetxt(f"set/{plant}.txt", tubes(*limbs, count=5000) + [9, 19, 57])
        rows.append(f"{plant},9,19,{57.53 if plant == 7 else 57.5},{degrees}")
    Path("set/forks.csv").write_text("\n".join(rows))
    cli("test --config axis_field/soybean3d --data.root=set --name a")
    assert [row["id"] for row in table("runs/a/shapes.csv")] == list("1357")
    assert logged("runs/a", "test/fork_f") == [0.75] and logged("runs/a", "test/angle_error")[0] < 2
    assert logged("runs/a", "test/angle_correlation")[0] > 0.99
    with pytest.raises(SystemExit, match="Soybean3D was not found"):
        cli("test --config axis_field/soybean3d")


def test_soybean_mvs_scores_the_labels(cli):
    miniatures.soybean(Path("set"))
    cli("test --config axis_field/soybean_mvs --data.root=set --name a")
    mean = np.mean([float(row["leaf_iou"]) for row in table("runs/a/shapes.csv")])
    assert logged("runs/a", "test/leaf_iou") == [pytest.approx(mean)]


def test_data_without_truth_cannot_train(cli):
    miniatures.folder(Path("set"))
    with pytest.raises(SystemExit, match="no true balls"):
        cli("fit --model=AxisField --data=Folder --data.root=set --trainer.max_epochs=1")
