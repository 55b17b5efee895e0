"""What an output folder knows of each of its inputs."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from skelight.core.skeleton_data import SkeletonData
from skelight.measurements.summary import summary_rows
from skelight.results.ledger import Hashes, key_of

type Status = Literal["ok", "doubtful", "outdated", "failed", "skipped", "waiting"]
PREFIX = "input"


@dataclass(frozen=True)
class Entry:
    """One input of an output folder, whether or not it gave a result.

    Attributes:
        name: its files are `<name>.json` and so on. It may have folders, as in `day2/plant`.
        file_name: the input's own name, such as `plant.xyz`.
        source: the input's path from the output folder. Release 0.4.0 recorded none.
        ambiguous: the shorter names that it could not take, since other inputs wanted them too.
        files: the hashes of its files.
        suffixes: the formats that it is written in, beside the JSON.
        rigging: the arguments of `Skeleton.rig` for those formats.
        sha256: of the input's bytes when the result was made.
        kind: of the result.
        recipe: the version, the weights and the options that the result was made with.
        rigging_stamp: the rig's options, with the hashes of the clips that they name.
        rows: the result's rows in the batch's table. Without a result there are none.
        warnings: the result's reasons for doubt.
        corrections: the number of edits that its files include.
        problem: why the last run did not give the result that was asked for.
        skipped: whether it is a file of no known format.
    """

    name: str
    file_name: str
    source: str | None = None
    ambiguous: list[str] = field(default_factory=list)
    files: Hashes = field(default_factory=dict)
    suffixes: list[str] = field(default_factory=list)
    rigging: dict[str, Any] = field(default_factory=dict)
    sha256: str | None = None
    kind: str | None = None
    recipe: dict[str, Any] = field(default_factory=dict)
    rigging_stamp: dict[str, Any] = field(default_factory=dict)
    rows: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    corrections: int = 0
    problem: str = ""
    skipped: bool = False

    @property
    def key(self) -> str:
        """The name of its record."""
        return key_of(PREFIX, self.name)

    @property
    def status(self) -> Status:
        """`outdated` has a result that a later run could not replace; `waiting` was not reached."""
        if self.rows:
            return "outdated" if self.problem else "doubtful" if self.warnings else "ok"
        return "skipped" if self.skipped else "failed" if self.problem else "waiting"

    def with_result(self, skeleton: SkeletonData) -> Entry:
        """The entry of this result, from the provenance that `skelight extract` gives it."""
        made, source = skeleton.provenance, skeleton.provenance["source"]
        return replace(
            self,
            sha256=source["sha256"],
            kind=skeleton.kind,
            recipe=recipe_of(made, source["options"]),
            rigging_stamp=source.get("rigging", {}),
            rows=summary_rows(skeleton),
            warnings=list(skeleton.warnings),
            corrections=len(made.get("edits", ())),
            problem="",
        )


@dataclass(frozen=True)
class Review:
    """What a person decided about a result.

    Attributes:
        mark: `accepted`, `rejected`, or None.
        edits: the corrections to the automatic result, in order, each as plain JSON values.
    """

    mark: str | None = None
    edits: list[dict[str, Any]] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.mark or self.edits)


def recipe_of(origin: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """All but the input's bytes that decides a result. `origin` has the version and the weights."""
    return {"skelight": origin["skelight"], "weights": origin["weights"], "options": options}
