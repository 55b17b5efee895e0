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
