"""Each method, from scratch, gets better on shapes that it never saw."""

import torch
from skelight.lightning_modules.optimisers import MuonWithAdam

from tests.support.known import logged

SMALL = "--data.points=256 --data.train=32 --data.val=8 --data.augment=true --name a"


def test_the_papers_point_network_learns(cli):
    encoder = '--model.encoder_args={"widths":[32,32,32,32,32],"out_channels":64}'
    for name, rate, epochs in (("untrained", 0, 1), ("trained", 0.01, 5)):
        cli(
            f"fit --config paper/skeleton_point/generated {SMALL} {encoder} --model.nodes=16 "
            f"--data.families=[tube] --model.training_points=128 --model.learning_rate={rate} "
            f"--name {name} --trainer.max_epochs={epochs} "
            f"--trainer.check_val_every_n_epoch={epochs}"
        )
    before, after = (logged(f"runs/{n}", "val/reconstruction")[0] for n in ("untrained", "trained"))
    assert after < 0.7 * before


def test_the_default_network_learns_to_find_a_thick_rods_axis(cli):
    cli(
        f"fit --config skeleton_point/generated {SMALL} --data.families=[rod] "
        "--model.fit_steps=0 --trainer.max_epochs=12"
    )
    offsets = logged("runs/a", "val/axis_offset")
    assert offsets[-1] < min(0.25, offsets[0] / 1.5)


def test_the_link_network_learns(cli):
    cli(
        f"fit --config paper/link_gae/generated {SMALL} --data.families=[assembly] "
        "--data.augment=false "
        "--model.learning_rate=0.003 --trainer.max_epochs=20 --trainer.check_val_every_n_epoch=20"
    )
    # Logits of zero give about 1.3.
    assert logged("runs/a", "val/loss")[-1] < 1.15 and logged("runs/a", "val/link_f1")[-1] > 0


def test_our_muon_steps_like_torchs():
    torch.manual_seed(0)
    shapes = [(64, 40), (32, 48), (7,)]
    ours, theirs = ([torch.nn.Parameter(torch.ones(shape)) for shape in shapes] for _ in range(2))
    optimisers = [
        MuonWithAdam(ours, 0.1),
        torch.optim.Muon(theirs[:2], 0.1, weight_decay=0.02, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(theirs[2:], 0.05),
    ]
    for _ in range(4):
        for mine, other in zip(ours, theirs, strict=True):
            mine.grad = torch.randn_like(mine)
            other.grad = mine.grad.clone()
        for optimiser in optimisers:
            optimiser.step()
    for mine, other in zip(ours, theirs, strict=True):
        assert (mine - other).norm() < 0.03 * (other - 1).norm()
