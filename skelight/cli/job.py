"""One input of `skelight extract`, from its file to its outputs."""

import hashlib
import json
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skelight.bodies.cmu import skeleton_file
from skelight.cli.outputs import RIG_SUFFIXES
from skelight.errors import LeftOutWarning, SkelightError, error_context
from skelight.extraction import Extractor
from skelight.io import read
from skelight.measurements.summary import summary_rows
from skelight.skeleton import Skeleton
from skelight.viz.picture import thumbnail


@dataclass
class Outcome:
    """What the batch needs to know of one input. `rows` is empty if it failed."""

    message: str
    rows: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    thumbnail: bytes = b""


@dataclass
class Job:
    """What is done to every input. `options` go to the extractor, and `rigging` to a rig."""

    extractor: Extractor
    options: dict[str, Any]
    rigging: dict[str, Any]
    suffixes: list[str]
    thumbnails: bool
    force: bool

    def __call__(self, source: Path, stem: Path) -> Outcome:
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", LeftOutWarning)
                skeleton, up, is_new = self._results(source, stem)
        except SkelightError as error:
            return Outcome(str(error))
        except Exception as error:  # a fault of ours must not cost the rest of the batch
            return Outcome(f"{source}: failed with {error!r}")
        rows = summary_rows(skeleton)
        written = (
            f"-> {stem}{', '.join(['.json', *self.suffixes[:-1]])}" if is_new else "(up to date)"
        )
        matters = skeleton.up or {".png", ".html"} & set(self.suffixes)
        assumed = f" (taking {up} as up)" if matters and not self.options["up"] else ""
        return Outcome(
            f"{source}: {_in_brief(rows)} {written}{assumed}",
            rows,
            [f"{source}: {w.message}" for w in caught if w.category is LeftOutWarning],
            thumbnail(skeleton, up) if self.thumbnails else b"",
        )

    def _results(self, source: Path, stem: Path) -> tuple[Skeleton, str, bool]:
        """The skeleton, its up axis, and whether anything had to be written."""
        with error_context(source):
            stamp: dict[str, Any] = {"name": source.name, "sha256": _digest(source)}
        stamp["options"] = self.options | self._rigging_stamp()
        earlier = self._earlier(source, stem, stamp)
        outputs = earlier.provenance["outputs"] if earlier else {}
        outputs = {s: digest for s, digest in outputs.items() if _holds(f"{stem}{s}", digest)}
        missing = [suffix for suffix in self.suffixes[:-1] if suffix not in outputs]
        if earlier and not missing:
            return earlier, earlier.provenance["source"]["up"], False
        with error_context(source):
            cloud = read(source)
            skeleton = self.extractor(cloud, **self.options)
        up = self.options["up"] or skeleton.up or cloud.up
        skeleton.provenance |= {"source": stamp | {"up": up}, "outputs": outputs}
        for suffix in missing:
            if skeleton.body and suffix in RIG_SUFFIXES:
                skeleton.rig(**self.rigging).save(f"{stem}{suffix}", cloud)
            else:
                skeleton.save(f"{stem}{suffix}", cloud, up, suffix)
            outputs[suffix] = _digest(Path(f"{stem}{suffix}"))
        skeleton.save(f"{stem}.json")
        return skeleton, up, True

    def _rigging_stamp(self) -> dict[str, Any]:
        if (motion := self.rigging.get("motion")) is None:
            return self.rigging
        return self.rigging | {
            "motion": [motion.name, *map(_digest, (motion, skeleton_file(motion)))]
        }

    def _earlier(self, source: Path, stem: Path, stamp: dict[str, Any]) -> Skeleton | None:
        """The result of an earlier run, if it came from the same bytes, weights and options."""
        # A .gltf has its geometry in other files, and an OBJ or a PLY the textures of its rig.
        is_skinned = self.extractor.kind == "human" and ".glb" in self.suffixes
        if self.force or source.suffix.lower() in (".gltf", *(".obj", ".ply") * is_skinned):
            return None
        try:
            earlier = Skeleton.load(f"{stem}.json")
        except SkelightError:
            return None
        made = earlier.provenance
        same_source = json.loads(json.dumps(stamp)).items() <= made.get("source", {}).items()
        return earlier if same_source and self.extractor.origin.items() <= made.items() else None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _holds(path: str, digest: str) -> bool:
    return Path(path).is_file() and _digest(Path(path)) == digest


def _in_brief(rows: list[dict[str, Any]]) -> str:
    if "confidence" in rows[0]:
        return "{nodes} joints, confidence {confidence:.2f}".format(**rows[0])
    if "nodes" in rows[0]:
        return "{nodes} nodes, {edges} edges, {faces} faces".format(**rows[0])
    objects = f"{len(rows)} objects, " if len(rows) > 1 else ""
    branches, length = (sum(row[name] for row in rows) for name in ("branches", "length"))
    if not branches and rows[0]["leaf_share"]:
        return "leaves alone, so the skeleton is their midribs"
    return f"{objects}{branches} branch{'es' * (branches != 1)} of total length {length:.4g}"
