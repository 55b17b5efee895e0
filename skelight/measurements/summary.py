"""The rows that stand for a skeleton of any kind in a table or a page."""

from typing import Any

from skelight.core.skeleton_data import SkeletonData
from skelight.core.units import unit_name
from skelight.measurements.curves import Measurements


def summary_rows(skeleton: SkeletonData) -> list[dict[str, Any]]:
    """A row per object for a curve skeleton, and one of counts for any other.

    Each ends with the unit of its lengths and the skeleton's warnings.
    """
    remarks = {"unit": unit_name(skeleton.unit), "warnings": " ".join(skeleton.warnings)}
    if skeleton.survey is not None:
        return [row | remarks for row in Measurements(skeleton).summary]
    counts = {name: len(getattr(skeleton, name)) for name in ("nodes", "edges", "faces")}
    body = {"confidence": float(skeleton.body.confidences.mean())} if skeleton.body else {}
    return [{"kind": skeleton.kind} | counts | body | remarks]
