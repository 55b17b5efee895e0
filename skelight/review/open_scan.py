"""One input under review. Its file of edits is the truth, and all else here follows from that."""

import json
from dataclasses import replace
from hashlib import sha256
from typing import Any

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.results.entries import Entry
from skelight.results.folder import OutputFolder
from skelight.review.skins import WEIGHTS, Skins
from skelight.skeleton import Skeleton
from skelight.viz import markup
from skelight.viz.node_layers import BODY_POINTS
from skelight.viz.scene import Detail, Scene, scene_of

_DETAIL = Detail(points=400_000, tubes=100_000)
_REMEMBERED = 4  # skeletons, for a quick undo; each has labels for all the scan's points

type Edit = dict[str, Any]


class OpenScan:
    """An input's scan and its skeleton with all edits so far, saved or not.

    Attributes:
        obstacle: why it can be looked at but not corrected, or "".
    """

    def __init__(self, folder: OutputFolder, entry: Entry) -> None:
        self.folder, self.entry, self.obstacle = folder, entry, ""
        self._saved = folder.result(entry)
        self._states: dict[str, Skeleton] = {}
        self._undone: list[Edit] = []
        self._scene: Scene | None = None
        self._skins: Skins | None = None
        self._cloud: Cloud | None = None
        try:
            if not entry.recipe.get("options", {}).get("tiles"):  # such a scene is never loaded
                self._cloud = folder.cloud(entry)
        except SkelightError as error:
            self.obstacle = f"It cannot be corrected without its scan: {error}."

    @property
    def edits(self) -> list[Edit]:
        return self.folder.review(self.entry).edits

    @property
    def revision(self) -> str:
        """It changes with the skeleton, so that an edit from a page that is behind is refused."""
        state = [self.entry.sha256, self.entry.recipe, self.edits]
        return sha256(json.dumps(state).encode()).hexdigest()

    @property
    def is_saved(self) -> bool:
        return self.edits == self._saved.provenance.get("edits", [])

    def apply(self, edit: Edit) -> None:
        """Make an edit, and record it at once."""
        self._check_correctable()
        skeleton = self._after(self.edits).edited([edit], cloud=self._cloud)
        self._remember(skeleton)
        self._record(skeleton.provenance["edits"])
        self._undone = self._undone[:-1] if self._undone[-1:] == [edit] else []

    def undo(self) -> None:
        self._check_correctable()
        if not (edits := self.edits):
            raise SkelightError("there is nothing to undo")
        self._record(edits[:-1])
        self._undone.append(edits[-1])

    def redo(self) -> None:
        if not self._undone:
            raise SkelightError("there is nothing to redo")
        self.apply(self._undone[-1])

    def save(self, force: bool) -> list[str]:
        """Rewrite its JSON and exports. With `force`, files changed by hand are set aside."""
        self._check_correctable()
        skeleton = self._after(self.edits)
        notes = self.folder.save_corrected(self.entry, skeleton, self._cloud, force)
        self.entry = self.folder.entry(self.entry.name)
        self._saved = replace(skeleton, provenance=skeleton.provenance | {"edits": self.edits})
        return notes

    def status(self) -> dict[str, Any]:
        """What the page's buttons show."""
        return {
            "revision": self.revision,
            "edits": self.edits,
            "mark": self.folder.review(self.entry).mark,
            "isSaved": self.is_saved,
            "canRedo": bool(self._undone),
            "changedByHand": list(self.folder.ledger.edited(self.entry.files)),
        }

    def packed_scene(self) -> bytes:
        """The scene of the edited skeleton, with its totals, its clips and `status`."""
        skeleton, obstacle = self._saved, self.obstacle
        try:
            skeleton = skeleton if obstacle else self._after(self.edits)
        except SkelightError as error:
            obstacle = f"This is the saved result, since its edits cannot be replayed: {error}."
        scene = scene_of(skeleton, self._cloud, skeleton.provenance["source"]["up"], _DETAIL)
        notices = [self.entry.problem, obstacle, self._add_skins(scene, skeleton)]
        self._scene, shown = scene, [*filter(None, notices), *skeleton.warnings]
        return scene.packed(
            summary=markup.summary(skeleton, shown),
            kind=skeleton.kind,
            correctable=not obstacle,
            clips=self._skins.clips if self._skins else [],
            status=self.status(),
        )

    def packed_pose(self, clip: str, seconds: float) -> bytes:
        """The positions of the last scene's skin at some time of a clip, as float32."""
        if self._skins is None or self._scene is None:
            raise SkelightError("it has no skin")
        return self._scene.placed(self._skins.posed(clip, seconds)).tobytes()

    def _add_skins(self, scene: Scene, skeleton: Skeleton) -> str:
        """Show people's skins in place of their points. Returns why not, if that fails."""
        self._skins = None
        if skeleton.body is None or self._cloud is None:
            return ""
        try:
            self._skins = Skins(skeleton, self._cloud, self.entry.rigging)
        except SkelightError as error:
            return f"The skin cannot be shown: {error}."
        for layer in scene.layers:
            layer.visible &= layer.name != BODY_POINTS
        scene.layers.append(self._skins.layer)
        scene.colourings[WEIGHTS] = []
        return ""

    def _after(self, edits: list[Edit]) -> Skeleton:
        """The skeleton with these edits, from the latest state on the way that is at hand."""
        for count in range(len(edits), -1, -1):
            is_saved = edits[:count] == self._saved.provenance.get("edits", [])
            if start := self._saved if is_saved else self._states.get(json.dumps(edits[:count])):
                break
        start = start or self.folder.automatic(self.entry)
        return self._remember(start.edited(edits[count:], cloud=self._cloud))

    def _remember(self, skeleton: Skeleton) -> Skeleton:
        self._states[json.dumps(skeleton.provenance.get("edits", []))] = skeleton
        self._states = dict(list(self._states.items())[-_REMEMBERED:])
        return skeleton

    def _record(self, edits: list[Edit]) -> None:
        self.folder.save_review(self.entry, replace(self.folder.review(self.entry), edits=edits))

    def _check_correctable(self) -> None:
        if self.obstacle:
            raise SkelightError(self.obstacle)
