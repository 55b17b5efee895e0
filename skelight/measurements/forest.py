"""The columns that trees add to a curve skeleton's tables. docs/forest.md defines them."""

import numpy as np

from skelight.core.skeleton_data import SkeletonData

type Columns = dict[str, np.ndarray]


def evidence_columns(skeleton: SkeletonData, ends: np.ndarray) -> Columns:
    """How well the points support the cylinders that end at those nodes; nothing but for trees."""
    if (stand := skeleton.stand) is None:
        return {}
    return {
        "inferred": stand.inferred[ends].astype(int),
        "residual": stand.residuals[ends],
        "seen_share": stand.seen[ends],
    }


def tree_columns(
    skeleton: SkeletonData, summary: Columns, branches: Columns, cylinders: Columns
) -> Columns:
    """An inventory row for each tree, from its other tables."""
    stand, survey = skeleton.stand, skeleton.survey
    assert stand is not None and survey is not None
    count, up = len(survey.roots), "xyz".index(survey.up)
    objects, volumes, roots = cylinders["object"], cylinders["volume"], skeleton.nodes[survey.roots]
    on_trunk = branches["parent"][cylinders["branch"]] < 0

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(objects, values, count)

    # The line from the root to the trunk's centre of mass, which no kink near the top can sway.
    middles = sum(skeleton.nodes[cylinders[f"{end}_node"]] for end in ("start", "end")) / 2
    moments = np.array([total(on_trunk * volumes * a) for a in (middles - roots[objects]).T])
    return {
        **dict(zip("xyz", roots.T, strict=True)),
        "lean": np.degrees(np.arctan2(np.hypot(*np.delete(moments, up, axis=0)), moments[up])),
        "basal_area": np.pi / 4 * summary["diameter"] ** 2,
        "trunk_volume": total(volumes * on_trunk),
        "branch_volume": total(volumes * ~on_trunk),
        "inferred_share": total(volumes * cylinders["inferred"]) / (total(volumes) + 1e-300),
        "crown_base": stand.crown_bases,
        "at_edge": stand.at_edge.astype(int),
    }
