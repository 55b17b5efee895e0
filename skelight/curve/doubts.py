"""Whether a scan has a curve skeleton at all, and why its result may not be trusted."""

import numpy as np

from skelight.core.labels import Label
from skelight.curve.fitting import nearest_edges
from skelight.curve.graph import SkeletonGraph
from skelight.curve.votes import AxisVotes
from skelight.errors import SkelightError
from skelight.skeleton import Skeleton

# Shares of an object's points: from the first there is a warning, and from the second a refusal.
_SLABS = 0.15, 0.25
_UNEXPLAINED = 0.15, 0.7
_BRIDGED = 0.2  # of the length
_ON_SURFACE = 0.1  # in radii
_SURE_SLAB = 0.99  # a broad leaf looks like ground too, but less surely
_STUB = 6.0  # in radii
_USE_MEDIAL = "for a solid or a thin-walled shape, use --kind medial"


def review(skeleton: Skeleton, slabs: float) -> None:
    """Refuse a result that does not describe its scan, and add warnings to a doubtful one.

    `slabs` is the scan's `slab_share`.
    """
    survey = skeleton.survey
    assert survey is not None
    wood, leaf, unexplained = survey.tallies.sum(axis=0) / max(survey.tallies.sum(), 1)
    if wood + leaf < 1 - _UNEXPLAINED[1]:
        raise SkelightError(
            f"it has no stem, limb or leaf, but looks like ground or noise; {_USE_MEDIAL}"
        )
    if slabs > _SLABS[1]:
        raise SkelightError(
            f"it has no curve skeleton: {slabs:.0%} of it is slabs or boxes; {_USE_MEDIAL}"
        )
    lengths = np.linalg.norm(np.diff(skeleton.nodes[skeleton.edges], axis=1)[:, 0], axis=1)
    # A stub on much ground is rather the corner of a slab than a plant.
    least = 2 if survey.ground < survey.tallies.sum() else _STUB
    if wood > leaf and lengths.sum() < least * skeleton.radii.max():
        raise SkelightError(f"it has no curve skeleton: it is too stubby; {_USE_MEDIAL}")
    if slabs > _SLABS[0]:
        skeleton.warnings.append(
            f"{slabs:.0%} of it looks like slabs or boxes, which have no axis; --kind medial may "
            "describe it better."
        )
    if unexplained > _UNEXPLAINED[0]:
        skeleton.warnings.append(
            f"{unexplained:.0%} of its points are on no branch and no leaf; parts may be missing."
        )
    if (bridged := lengths @ survey.bridged) > _BRIDGED * lengths.sum():
        skeleton.warnings.append(
            f"{bridged / lengths.sum():.0%} of its length crosses gaps, and is inferred."
        )


def slab_share(votes: AxisVotes, labels: np.ndarray, skeleton: Skeleton) -> float:
    """The share of the objects' points that look like ground, but have something beneath them.

    `labels` (M,) are the cells' final ones, in which only what is lowest is ground. Points
    on the surface of the `skeleton`'s tubes do not count, and nor do strays.
    """
    means, counts = votes.cells.means, votes.cells.counts
    tubes = SkeletonGraph.plain(skeleton.nodes, skeleton.radii, skeleton.edges)
    is_off = np.abs(nearest_edges(tubes, means, means)[1]) > _ON_SURFACE
    counts = counts * (labels != Label.GROUND)
    flat = votes.probabilities[:, Label.GROUND]
    is_slab = (labels == Label.WOOD) | (labels == Label.LEAF) & (flat > _SURE_SLAB)
    slabs = (counts * is_off * is_slab) @ flat
    return float(slabs / max(counts.sum(), 1))
