"""Doing a run once: a finished one is skipped, and a broken one resumes."""

import hashlib
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import import_module
from itertools import pairwise
from pathlib import Path

import torch

from skelight import __version__
from skelight.cli import main
from skelight.errors import DatasetNotFoundError, SkelightError
from skelight.reproduction.plan import DataSet, Run, Scale
from skelight.reproduction.records import Record
from skelight.reproduction.source import code_fingerprint, commit
from skelight.runtime.cores import cores
from skelight.training.arguments import expand
from skelight.training.run_folder import training_minutes
from skelight.training.scores import last_scores
from skelight.weights import read_checkpoint


@dataclass(frozen=True)
class Runner:
    """Trains and tests runs at one scale. `extra` are more arguments for every `fit`."""

    scale: Scale
    data: Path
    runs: Path
    devices: int = 1
    extra: tuple[str, ...] = ()

    def lacking(self, data: DataSet) -> str | None:
        """What is missing of a data set, and how to get it."""
        if data.parts:
            return "\n".join(filter(None, map(self.lacking, data.parts))) or None
        module = getattr(import_module("skelight.datamodules"), data.module)
        try:
            module(**data.folders(self.data)).find()
        except DatasetNotFoundError as error:
            return str(error).rpartition("\n")[0]
        return None

    def folder(self, run: Run, seed: int) -> Path:
        """Named by all that the result depends on, so a change never overwrites a run."""
        words = self._arguments(run, seed)
        digest = hashlib.sha256(repr((words, run.more_tests, code_fingerprint())).encode())
        for option, value in pairwise(expand(["fit", *words])):
            if option == "--config":
                digest.update(Path(value).read_bytes())
        return self.runs / self.scale / f"{run.name}-{seed}-{digest.hexdigest()[:8]}"

    def record(self, run: Run, seed: int) -> Record:
        """Do the run and those that it builds on, unless they are finished."""
        folder = self.folder(run, seed)
        if (done := folder / "record.json").exists():
            return Record.load(done)
        if run.parent:
            self.record(run.parent, seed)
        print(f"Running {folder}", flush=True)
        is_generated = run.measure or run.config.endswith("/generated")
        data = run.data.title if run.data else "generated" if is_generated else "its config's"
        record = Record(run.name, self.scale, seed, data, __version__, self._machine())
        record.commit, record.code = commit(), code_fingerprint()
        record.date = datetime.now(UTC).isoformat(timespec="seconds")
        if run.measure:
            root = Path(run.data.folders(self.data)["root"]) if run.data else None
            record.scores = run.measure(root, folder, self.scale)
        else:
            self._train_and_test(run, seed, folder, record)
        record.save(done)
        return record

    def _train_and_test(self, run: Run, seed: int, folder: Path, record: Record) -> None:
        words = self._arguments(run, seed)
        record.command = shlex.join(["skelight", "fit" if run.trains else "test", *words])
        if run.trains:
            last, best = (folder / f"fit/checkpoints/{name}.ckpt" for name in ("last", "best"))
            self._call("fit", [f"--ckpt_path={last}"] if last.exists() else words, folder)
            record.minutes = training_minutes(read_checkpoint(last))
            words = [f"--ckpt_path={best}"]
        self._call("test", words, folder)
        record.scores = last_scores(folder / "test")
        for name, options in run.more_tests:
            self._call("test", [*words, *options.split()], folder, name)
            record.scores |= {f"{name}:{k}": v for k, v in last_scores(folder / name).items()}

    def _arguments(self, run: Run, seed: int) -> list[str]:
        if run.measure:
            return [str(self.data)]
        words = ["--config", run.config, *run.options.split(), f"--seed_everything={seed}"]
        if run.data:
            words += [f"--data.{key}={path}" for key, path in run.data.folders(self.data).items()]
        if run.saved:
            words += [f"--model.path={self.data / run.saved}"]
        if run.parent:
            words += [f"--model.weights={self.folder(run.parent, seed)}/fit/checkpoints/best.ckpt"]
        words += [f"--data.seed={seed}", *self.extra] if run.trains else []
        words += ["--config", "overlays/ddp"] if self.devices > 1 else []
        return [*words, f"--trainer.devices={self.devices}"]

    def _call(self, command: str, words: list[str], folder: Path, name: str = "") -> None:
        name = name or command
        if not (folder / name / "checkpoints" / "last.ckpt").exists():
            shutil.rmtree(folder / name, ignore_errors=True)  # it has nothing to resume from
        words = [command, *words, f"--trainer.default_root_dir={folder}", f"--name={name}"]
        if self.devices == 1:
            main(words)
        # Lightning starts the other ranks by repeating its process's command line.
        elif subprocess.run([sys.executable, "-m", "skelight", *words]).returncode:
            raise SkelightError(f"{folder / name} failed; the same command resumes it")

    def _machine(self) -> str:
        if torch.cuda.is_available():
            return f"{self.devices} x {torch.cuda.get_device_name()}"
        return f"{cores()} CPU core{'s' * (cores() > 1)}"
