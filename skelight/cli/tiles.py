"""`skelight extract --tiles`: a folder of adjoining LAS tiles is one scene, with one result."""

from dataclasses import dataclass, replace
from pathlib import Path

from skelight.cli.inputs import Inputs
from skelight.cli.job import Job
from skelight.core.cloud import Cloud
from skelight.core.marks import RECORDS
from skelight.errors import SkelightError
from skelight.forest.tiles import survey_tiles
from skelight.io.folders import list_folder, tiles_of
from skelight.results.formats import POINT_SUFFIXES
from skelight.runtime.workers import Workers
from skelight.skeleton import Skeleton

_TAKEN = {"up", "tree", "diameter_at", "unit"}


@dataclass(frozen=True)
class SceneJob(Job):
    """Runs in the command's own process, and spreads each scene's tiles and trees over workers."""

    workers: Workers

    @classmethod
    def of(cls, job: Job, workers: Workers) -> SceneJob:
        """The job for scenes. Options that it would ignore are refused."""
        kind, weights, _, device = job.model
        ignored = {
            "--kind": kind != "curve",
            "--weights": weights is not None,
            "--device": device != "cpu",
            "--up": job.options.get("up", "z") != "z",
            **{f"--{name}": True for name in job.options.keys() - _TAKEN},
        }
        if given := ", ".join(option for option, is_given in ignored.items() if is_given):
            raise SkelightError(f"--tiles is for forests with Z up, and does not go with {given}")
        if asked := ", ".join(sorted(POINT_SUFFIXES.intersection(job.suffixes))):
            raise SkelightError(f"--tiles keeps no labels of points, so it cannot write {asked}")
        origin, options = job.origin | {"weights": None}, job.options | {"tiles": True}
        return cls(**vars(replace(job, origin=origin, options=options)), workers=workers)

    def read(self, source: Path) -> None:
        """A scene is never in memory as a whole."""

    def extract(self, source: Path, cloud: Cloud | None) -> Skeleton:
        options = {name: self.options.get(name) for name in ("diameter_at", "unit")}
        scratch = self.out / RECORDS / "tiles"
        skeleton = survey_tiles(tiles_of(source), scratch, self.workers, **options)
        skeleton.provenance = self.origin | skeleton.provenance
        return skeleton


def find_scenes(given: list[Path]) -> Inputs:
    """Each folder as one input; or a single file, which is then read in chunks."""
    if len(given) > 1 and not all(path.is_dir() for path in given):
        raise SkelightError("with --tiles each folder is one scene, so give folders, or one file")
    inputs = Inputs(why_skipped="it is not a LAS or LAZ tile")
    for path in given:
        if not (tiles := set(tiles_of(path))):
            raise SkelightError(f"--tiles found no LAS or LAZ file at {path}")
        scene = path if path.name not in ("", "..") else path.resolve()
        inputs.scans[scene] = Path(scene.name)
        if path.is_dir():
            listing = list_folder(path)
            others = sorted({*listing.scans, *listing.others} - tiles)
            inputs.others |= {file: scene.name / file.relative_to(path) for file in others}
    return inputs
