"""What a table is made of."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

Scale = Literal["smoke", "cpu", "paper"]
#: Given a data set's folder, a folder to write to and the scale, it returns figures by name.
Measurement = Callable[[Path | None, Path, Scale], dict[str, float]]


@dataclass(frozen=True)
class DataSet:
    """`options` name the DataModule's arguments that are folders under the data folder.

    A mix of data sets lists them as `parts`.
    """

    title: str
    module: str
    options: tuple[tuple[str, str], ...]
    parts: tuple[DataSet, ...] = ()

    def folders(self, data: Path) -> dict[str, str]:
        return {option: str(data / folder) for option, folder in self.options}


@dataclass(frozen=True)
class Run:
    """A `fit` and the `test` of its best checkpoint, or a `test` alone, or a measurement.

    Attributes:
        name: unique within a scale.
        config: a packaged config, or a file.
        options: more arguments, with spaces between them.
        parent: the run whose best checkpoint becomes `--model.weights`.
        more_tests: the name and the arguments of each further `test`. Its figures are `name:key`.
        saved: another method's skeletons under the data folder, which become `--model.path`.
    """

    name: str
    config: str = ""
    data: DataSet | None = None
    options: str = ""
    trains: bool = True
    parent: Run | None = None
    more_tests: tuple[tuple[str, str], ...] = ()
    measure: Measurement | None = None
    saved: str = ""

    def in_miniature(self) -> Run:
        """The same run on a few generated shapes."""
        method, is_packaged = self.config.rpartition("/")[0], self.data is not None
        return replace(
            self,
            config=f"{method}/generated" if is_packaged else self.config,
            data=None,
            options=f"{self.options} --config overlays/smoke --trainer.max_epochs=1 "
            "--trainer.check_val_every_n_epoch=1",
            parent=self.parent and self.parent.in_miniature(),
        )


@dataclass(frozen=True)
class Column:
    """`key` names a run's figure, which `form` shows after multiplying it by `factor`."""

    title: str
    key: str
    form: str = ".3f"
    factor: float = 1.0


@dataclass(frozen=True)
class TableRow:
    """A row with no run at any scale is somebody else's method.

    Attributes:
        published: the paper's figures, as it prints them, for the first columns.
        suffix: added to each column's key, to pick a category or a variant.
        paper_suffix: likewise, at the scale paper alone.
    """

    labels: tuple[str, ...]
    published: tuple[str, ...] = ()
    paper: Run | None = None
    cpu: Run | None = None
    suffix: str = ""
    paper_suffix: str = ""

    def run_at(self, scale: Scale) -> Run | None:
        if scale == "smoke":
            return self.cpu and self.cpu.in_miniature()
        return self.cpu if scale == "cpu" else self.paper


@dataclass(frozen=True)
class Table:
    """`name` starts with the paper's. `note` says how far our rows compare with the paper's."""

    name: str
    title: str
    note: str
    headings: tuple[str, ...]
    columns: tuple[Column, ...]
    rows: tuple[TableRow, ...]

    def runs_at(self, scale: Scale) -> Iterator[Run]:
        return filter(None, (row.run_at(scale) for row in self.rows))
