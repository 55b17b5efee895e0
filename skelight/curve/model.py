"""The curve method: from points in any frame to a surveyed skeleton in that frame."""

from dataclasses import asdict
from functools import partial
from typing import Any, Self

import numpy as np

from skelight.core.cloud import Cloud
from skelight.core.labels import Label
from skelight.core.options import ExtractOptions
from skelight.curve.cloud_survey import survey_cloud
from skelight.curve.doubts import review, slab_share
from skelight.curve.given_labels import cell_probabilities, with_given_labels
from skelight.curve.labelling import cell_labels, leafiness
from skelight.curve.network import FieldNetwork
from skelight.curve.orientation import find_up, rotated_back, upright_rotation
from skelight.curve.plants import survey_plants
from skelight.curve.settings import CurveSettings
from skelight.curve.surveying import survey_tubes
from skelight.curve.votes import collect_votes
from skelight.geometry.candidates import require_enough
from skelight.geometry.octree import Octree
from skelight.geometry.preparation import Preprocessing
from skelight.nets.model import SkeletonModel
from skelight.skeleton import Skeleton


class CurveModel(SkeletonModel):
    """The network and the steps that follow it."""

    kind = "curve"

    def __init__(self, points: FieldNetwork, settings: CurveSettings | None = None) -> None:
        super().__init__()
        self.points, self.settings = points, settings or CurveSettings()

    @classmethod
    def from_arguments(cls, arguments: dict[str, Any]) -> Self:
        settings = CurveSettings(**arguments.get("settings", {}))
        return cls(FieldNetwork(**arguments["points"]), settings)

    @property
    def arguments(self) -> dict[str, Any]:
        return {"points": self.points.arguments, "settings": asdict(self.settings)}

    def extract(
        self, cloud: Cloud, preprocessing: Preprocessing, options: ExtractOptions
    ) -> Skeleton:
        up, root = options.up or cloud.up, options.root
        solve = partial(
            self.skeleton, tree=options.tree, up=up, root=root, seek_up=not options.up, strict=True
        )
        skeleton = survey_cloud(solve, cloud, options)
        position = None if root is None else list(map(float, root))
        settings = {"up": skeleton.up, "tree": options.tree, "root": position}
        skeleton.provenance["settings"] = settings
        return skeleton

    def skeleton(
        self,
        points: np.ndarray,
        organs: np.ndarray | None = None,
        *,
        tree: bool = False,
        up: str = "z",
        root: Any = None,
        seek_up: bool = False,
        strict: bool = False,
    ) -> Skeleton:
        """The surveyed skeleton of `points` (N, 3), which are float64.

        Args:
            organs: (N,) labels to use in place of the network's, as `core.organs` numbers them.
            tree: leave loops open.
            up: the axis that points up.
            root: a point at or near the root.
            seek_up: take another axis than `up` if the scan clearly shows it.
            strict: refuse what has no curve skeleton. A score needs an answer, however poor.
        """
        require_enough(len(points))
        axes = upright_rotation(points, up)
        octree = Octree(points @ axes)
        votes = collect_votes(self.points, octree)
        has_leaves = (evidence := leafiness(votes, self.settings)) > 1
        found = find_up(votes, axes, up, has_leaves) if seek_up else up
        if found != up and not found.startswith("-"):
            return self.skeleton(points, organs, tree=tree, up=found, root=root, strict=strict)
        place = None if root is None else octree.frame.normalise(np.array([root], float) @ axes)
        given = None if organs is None else octree.gather(organs)
        shares = None if given is None else cell_probabilities(votes, given)
        labels = (
            cell_labels(votes, has_leaves, self.settings)
            if shares is None
            else shares.argmax(axis=1)
        )
        if (labels == Label.LEAF).sum() > 3:
            skeleton = survey_plants(octree, votes, labels, given, place, not tree, self.settings)
        else:
            skeleton = survey_tubes(octree, votes, labels, place, not tree, self.settings)
        if strict:
            review(skeleton, slab_share(votes, labels, skeleton) if organs is None else 0.0)
        skeleton = rotated_back(octree.frame.restore(skeleton), axes, up)
        if organs is None and 0.5 < evidence <= 1:
            skeleton.warnings.append(
                "A few parts look like leaves, but it was measured as bare stems; use --labels if "
                "it has leaves."
            )
        if found != up:
            skeleton.warnings.append(
                f"It seems to grow along {found}, but heights and roots take {up} to be up; "
                "turn the scan, or give --up or --root."
            )
        if organs is None or shares is None:
            return skeleton
        return with_given_labels(skeleton, organs, votes, shares)
