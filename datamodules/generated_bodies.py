"""Generated people, who come with their true joints and parts."""

from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset

from skelight.batch import Shape
from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.geometry.frame import Frame
from skelight.geometry.sampling import sample
from skelight.synthetic.people import body_scans as scans
from skelight.synthetic.people.body_bank import BodyBank, make_body_bank

from .bodies import BodyDataModule, facing_forward
from .clips import captured_poses, clips_by_split, pose_items, pose_of
from .epochs import TrainingShapes
from .items import Item, Loaded

_STREAMS = {"val": 0, "test": 1, "train": 2}
_BANK_SIZES = {"val": 100, "test": 200, "train": 1000}
_DENSE = 20_000


class GeneratedBodies(BodyDataModule):
    """Bodies of the Anny model. No split shares a body, or a motion capture subject, with another.

    Args:
        motions: a folder of CMU clips in ASF and AMC. Without it, all poses are random.
        test_subjects: the subjects whose clips pose the test split.
        val_subjects: likewise for validation.
        train: training shapes per epoch.
        val: validation shapes.
        test: test shapes.
        conditions: of validation and test shapes, in turn: `clean`, `dressed`, `depth`, `cut`,
            `seated` or `cluttered`.
        plain: train only on whole, bare bodies, as the paper does. Otherwise also on clothes,
            cartoons, furniture, scanners' faults, and things that are no person.
        non_humans: the share of those things among the training shapes.
        fresh: draw every training shape anew, so that none is seen twice. Otherwise draw them
            once and keep them in memory, as a fixed data set like the paper's.
        banks: a folder in which to keep the undressed bodies. With a copy of it, a machine can
            train without the Anny model.
    """

    def __init__(
        self,
        motions: str | None = None,
        test_subjects: tuple[str, ...] = ("05",),
        val_subjects: tuple[str, ...] = ("49",),
        train: int = 16_000,
        val: int = 90,
        test: int = 600,
        conditions: tuple[str, ...] = ("clean",),
        plain: bool = False,
        non_humans: float = 0.08,
        fresh: bool = True,
        banks: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.motions = Path(motions).expanduser() if motions else None
        self.subjects = {"val": val_subjects, "test": test_subjects}
        self.sizes = {"train": train, "val": val, "test": test}
        self.conditions, self.plain, self.fresh = conditions, plain, fresh
        self.non_humans = non_humans
        self.banks = Path(banks).expanduser() if banks else None
        if unknown := set(conditions) - set(scans.CONDITIONS):
            raise SkelightError(
                f"unknown conditions {sorted(unknown)}; choose from {scans.CONDITIONS}"
            )
        self._banks: dict[str, BodyBank] = {}

    def find(self) -> dict[str, list[Item]]:
        found = {}
        for split in ("val", "test"):
            poses = pose_items(self._clips[split], self.sizes[split])
            conditions = (self.conditions[n % len(self.conditions)] for n in range(len(poses)))
            found[split] = [
                Item(
                    f"{split}-{n:04}", condition, pose.files, (*pose.key, split, self.split_seed, n)
                )
                for n, (pose, condition) in enumerate(zip(poses, conditions, strict=True))
            ]
        return found

    def load(self, item: Item) -> Loaded:
        split, seed, number = str(item.key[-3]), int(item.key[-2]), int(item.key[-1])
        rng, bank = np.random.default_rng([seed, _STREAMS[split], number]), self._bank(split)
        row = number % len(bank.heads)
        scan = scans.scoring_scan(rng, bank, row, pose_of(item), item.category, _DENSE)
        cloud = Cloud(scan.points, attributes={"parts": scan.parts})
        return Loaded(cloud, joints=scan.joints, rotations=scan.rotations)

    def training_set(self) -> Dataset:
        return self._training_set

    @cached_property
    def _training_set(self) -> Dataset:
        count = min(self.sizes["train"], self.limit or self.sizes["train"])
        bank, captured = self._bank("train", count), captured_poses(self._clips["train"])
        bodies = _FreshBodies(self, count, bank, captured)
        if self.fresh:
            return bodies
        shapes = [bodies[0, index] for index in range(count)]
        return TrainingShapes(shapes * self.copies, self.seed, self.augmentation)

    @cached_property
    def _clips(self) -> dict[str, list[Path]]:
        return clips_by_split(self.motions, self.subjects)

    def _bank(self, split: str, most: int | None = None) -> BodyBank:
        with _LOADING:
            if split not in self._banks:
                rng = np.random.default_rng([self.split_seed, _STREAMS[split]])
                count = min(_BANK_SIZES[split], most or _BANK_SIZES[split])
                file = self.banks and self.banks / f"{split}-{self.split_seed}-{count}.npz"
                if file and not file.exists():
                    make_body_bank(rng, count).save(file)
                self._banks[split] = BodyBank.load(file) if file else make_body_bank(rng, count)
            return self._banks[split]


_LOADING = Lock()


class _FreshBodies(Dataset):
    def __init__(
        self, data: GeneratedBodies, count: int, bank: BodyBank, captured: np.ndarray
    ) -> None:
        self.count, self.bank, self.captured = count, bank, captured
        self.seed, self.plain = data.seed, data.plain
        self.augment = data.augmentation if data.fresh else None
        self.face_forward, self.non_humans = data.face_forward, data.non_humans
        self.points, self.sampler = data.preprocessing.points or 2048, data.preprocessing.sampler

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, key: tuple[int, int]) -> Shape:
        rng = np.random.default_rng([self.seed, _STREAMS["train"], *key])
        drawn = int(self.points * (4 if self.plain else rng.uniform(1.25, 3)))
        if not self.plain and rng.random() < self.non_humans:
            scan = scans.non_human_scan(rng, self.bank, self.captured, drawn)
        else:
            scan = scans.training_scan(rng, self.bank, self.captured, drawn, self.plain)
        frame = Frame.around(scan.points)
        points = frame.normalise(scan.points).astype(np.float32)
        rows = sample(torch.from_numpy(points)[None], self.points, self.sampler)[0].numpy()
        joints = None if scan.joints is None else frame.normalise(scan.joints).astype(np.float32)
        truth = {"parts": scan.parts[rows], "joints": joints, "rotations": scan.rotations}
        shape = Shape(f"train-{key[0]}-{key[1]}", "body", points[rows], frame, **truth)
        shape = facing_forward(shape) if self.face_forward else shape
        return self.augment(shape, rng) if self.augment else shape
