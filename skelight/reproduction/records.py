"""The small files that the page of results is made from."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from skelight.errors import error_context, unreadable_as
from skelight.runtime.atomic import atomic_write


@dataclass
class Record:
    """One run with one seed.

    Attributes:
        minutes: of training.
        tables: those in which it is a row of the user's own.
    """

    run: str
    scale: str
    seed: int
    data: str
    version: str
    machine: str
    command: str = ""
    minutes: float | None = None
    tables: list[str] = field(default_factory=list)
    scores: dict[str, float] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> Record:
        with error_context(path), unreadable_as("a result record"):
            return cls(**json.loads(path.read_bytes()))

    def save(self, path: Path) -> None:
        with error_context(path), atomic_write(path) as draft:
            draft.write_text(json.dumps(asdict(self), indent=1) + "\n")

    def path_in(self, folder: Path) -> Path:
        return folder / self.scale / f"{self.run}-{self.seed}.json"
