"""Each method, from scratch, gets better on shapes that it never saw."""

from known import logged

SMALL = "--data.points=256 --data.train=32 --data.val=8 --data.augment=true --name a"


def test_the_papers_point_network_learns(cli):
    encoder = '--model.encoder_args={"widths":[32,32,32,32,32],"out_channels":64}'
    cli(
        f"fit --config paper/skeleton_point/generated {SMALL} {encoder} --model.nodes=16 "
        "--data.families=[tube] --model.learning_rate=0.01 --trainer.max_epochs=20"
    )
    errors = logged("runs/a", "val/reconstruction")
    assert min(errors[-3:]) < errors[0] / 3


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
        "--model.learning_rate=0.003 --trainer.max_epochs=6"
    )
    losses, scores = logged("runs/a", "val/loss"), logged("runs/a", "val/link_f1")
    assert losses[-1] < losses[0] / 2 and scores[-1] > scores[0]
