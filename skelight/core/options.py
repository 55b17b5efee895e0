"""What a user may ask of one extraction."""

from collections.abc import Sequence
from dataclasses import dataclass, fields


@dataclass(frozen=True)
class ExtractOptions:
    """`skelight.extract` explains each field. `kinds.KINDS` says which each kind reads."""

    nodes: int | None = None
    up: str | None = None
    tree: bool = False
    root: Sequence[float] | None = None
    diameter_at: float | None = None
    labels: str | None = None

    def given(self) -> list[str]:
        """The names of the options that do not have their default."""
        return [f.name for f in fields(self) if getattr(self, f.name) is not f.default]
