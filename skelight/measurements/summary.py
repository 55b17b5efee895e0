"""The rows that stand for a skeleton of any kind in a batch's table."""

from typing import Any

from skelight.core.skeleton_data import SkeletonData
from skelight.measurements.curves import Measurements


def summary_rows(skeleton: SkeletonData) -> list[dict[str, Any]]:
    """A row per object for a curve skeleton, and one of counts for any other."""
    if skeleton.survey is not None:
        return Measurements(skeleton).summary
    counts = {name: len(getattr(skeleton, name)) for name in ("nodes", "edges", "faces")}
    sure = {"confidence": float(skeleton.body.confidences.mean())} if skeleton.body else {}
    return [{"kind": skeleton.kind} | counts | sure]
