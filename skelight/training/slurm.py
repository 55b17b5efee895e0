"""A SLURM job that is requeued goes on with its own run.

On SIGUSR1, Lightning saves `hpc_ckpt_<n>.ckpt` and calls `scontrol requeue`. SLURM then runs the
same command line again, under the same job id.
"""

import json
import os
from pathlib import Path

from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.plugins.environments import SLURMEnvironment

from skelight.runtime.atomic import atomic_write

_MARKER = "slurm_job.json"
_ON_SIGNAL = "hpc_ckpt_*.ckpt"


class SlurmJob(Callback):
    """One command line within one job. As a callback, it marks the run's folder as its own."""

    def __init__(self, arguments: list[str]) -> None:
        self.marker = json.dumps({"job": os.environ["SLURM_JOB_ID"], "arguments": arguments})

    @classmethod
    def current(cls, arguments: list[str]) -> SlurmJob | None:
        """None outside SLURM, and in an interactive allocation."""
        return cls(arguments) if SLURMEnvironment.detect() and SLURMEnvironment.job_id() else None

    def earlier_run(self, root: Path, name: str | None) -> Path | None:
        """The folder that this command had before its job was requeued."""
        has_restarted = int(os.environ.get("SLURM_RESTART_COUNT", "0")) > 0
        for folder in [root / name] if name else sorted(root.glob("*/"), reverse=True):
            marker = folder / _MARKER
            is_own = marker.is_file() and marker.read_text() == self.marker
            if is_own and (has_restarted or any(folder.glob(_ON_SIGNAL))):
                return folder
        return None

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        if trainer.is_global_zero:
            with atomic_write(Path(trainer.default_root_dir, _MARKER)) as temporary:
                temporary.write_text(self.marker)


def checkpoint_to_resume(run: Path) -> Path | None:
    """That of the last whole epoch, from which a fit goes on exactly.

    The one saved on the signal cannot restore the loader's position. It is used only if the job's
    latest try finished no epoch, since the fit would otherwise never advance.
    """
    last = run / "checkpoints" / "last.ckpt"
    saved = sorted([*run.glob(_ON_SIGNAL), *filter(Path.exists, [last])], key=_written)
    if last in saved and _written(last) > _written(run / _MARKER):
        return last
    return saved[-1] if saved else None


def _written(file: Path) -> int:
    return file.stat().st_mtime_ns
