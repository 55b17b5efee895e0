"""The small files that the page of results is made from."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from skelight.errors import error_context, unreadable_as
from skelight.reproduction.plan import Scale
from skelight.runtime.atomic import atomic_write


@dataclass
class Record:
    """One run with one seed.

    Attributes:
        minutes: of training.
        tables: those in which it is a row of the user's own.
        commit: of the code that made it, where that is known.
        code: that code's fingerprint. Only records with the same one are compared.
        date: when it started, in ISO form.
    """

    run: str
    scale: Scale
    seed: int
    data: str
    version: str
    machine: str
    command: str = ""
    minutes: float | None = None
    tables: list[str] = field(default_factory=list)
    commit: str = ""
    code: str = ""
    date: str = ""
    scores: dict[str, float] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> Record:
        with error_context(path), unreadable_as("a result record"):
            return cls(**json.loads(path.read_bytes()))

    def save(self, path: Path) -> None:
        with error_context(path), atomic_write(path) as temporary:
            temporary.write_text(json.dumps(asdict(self), indent=1) + "\n")

    def path_in(self, folder: Path) -> Path:
        """Its place in a folder of records."""
        return folder / self.scale / f"{self.run}-{self.seed}.json"
