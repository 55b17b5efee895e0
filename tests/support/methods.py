"""The smallest fit of each module."""

_SMOKE = "--config overlays/smoke --data.limit=5 --trainer.max_epochs=1"
PAPER_POINTS = f"--config paper/skeleton_point/generated {_SMOKE} --model.spreading_share=0"
PAPER_BODIES = (
    f"--config paper/ensemble_seg/generated {_SMOKE} --model.encoder_args.size=small "
    "--model.members=2"
)
METHODS = {
    "SkeletonPoint": f"--config skeleton_point/generated {_SMOKE}",
    "LinkGAE": f"--config link_gae/generated {_SMOKE}",
    "AxisField": f"--config axis_field/generated {_SMOKE}",
    "EnsembleSeg": f"--config ensemble_seg/generated {_SMOKE}",
    "KernelCNN": f"--config kernel_cnn/generated {_SMOKE} --data.families=[tube,plate]",
}
#: The human method on `puppets.body_models` and `puppets.dfaust`, which need no body generator.
PUPPET_BODIES = f"--config ensemble_seg/dfaust {_SMOKE} --data.root=dfaust --data.models=models"
#: The quickest fit, for tests of what all methods share. An epoch has two steps.
TINY = (
    f"{PAPER_POINTS} --config ablation/pointnet --model.nodes=8 --trainer.callbacks=[] "
    "--data.points=64 --data.families=[rod] --data.limit=4 --data.batch_size=2"
)


def skip_pictures(monkeypatch):
    """Previews and learning curves take half the time of a small fit."""
    for name in ("Previews", "LearningCurves"):
        monkeypatch.setattr(f"skelight.callbacks.{name}.write", lambda *_: None)
