"""The columns that describe leaves and whole plants. docs/crops.md defines each."""

import numpy as np

from skelight.core.leaves import SECTIONS, Leaves
from skelight.core.survey import Survey
from skelight.geometry.vectors import unit

Columns = dict[str, np.ndarray]
_BASE = (SECTIONS - 1) // 4  # the sections whose chord gives the angle of insertion


def leaf_columns(leaves: Leaves, roots: np.ndarray, axes: np.ndarray, up: str) -> Columns:
    """A row per leaf. `roots` (L, 3) are their plants', and `axes` (L, 3) their branches'."""
    vertical, midribs = "xyz".index(up), leaves.midribs
    steps, areas = np.diff(midribs, axis=1), _section_areas(leaves)
    slopes = np.arcsin(np.abs(unit(steps)[..., vertical]).clip(0, 1))
    cosines = np.vecdot(unit(midribs[:, _BASE] - midribs[:, 0]), axes)
    return {
        "object": leaves.objects,
        "leaf": leaves.numbers,
        "branch": leaves.branches,
        "length": np.linalg.norm(steps, axis=2).sum(axis=1),
        "width": leaves.widths.max(axis=1),
        "area": areas.sum(axis=1),
        "inclination": np.degrees(np.vecdot(slopes, areas) / (areas.sum(axis=1) + 1e-300)),
        "azimuth": azimuths(midribs.mean(axis=1) - midribs[:, 0], up),
        "insertion_height": (midribs[:, 0] - roots)[:, vertical],
        "insertion_angle": np.degrees(np.arccos(cosines.clip(-1, 1))),
    }


def plant_columns(survey: Survey) -> Columns:
    """Each object's leaves and canopy. What was not measured is NaN."""
    count, leaves, canopies = len(survey.roots), survey.leaves, survey.canopies
    unknown = np.full(count, np.nan)
    known = leaves or Leaves.none()
    areas = np.bincount(known.objects, _section_areas(known).sum(axis=1), count).astype(float)
    return {
        "leaves": np.bincount(leaves.objects, minlength=count) if leaves else unknown,
        "leaf_area": areas if leaves else unknown,
        "canopy_width": canopies.widths if canopies else unknown,
        "projected_area": canopies.projected_areas if canopies else unknown,
        "hull_volume": canopies.hull_volumes if canopies else unknown,
    }


def phyllotaxis_columns(
    parents: np.ndarray, positions: np.ndarray, directions: np.ndarray, up: str
) -> Columns:
    """Each organ's distance and horizontal angle from the one before it on the same branch.

    `parents` (K,) are the organs' branches, or negative; `positions` (K,) are distances along
    those; and `directions` (K, 3) are where the organs point. The first on each branch has NaN.
    """
    order = np.lexsort((positions, parents))
    follows = (np.diff(parents[order]) == 0) & (parents[order][1:] >= 0)
    before, after = order[:-1][follows], order[1:][follows]
    lengths, angles = np.full((2, len(parents)), np.nan)
    lengths[after] = positions[after] - positions[before]
    turns = azimuths(directions[after], up) - azimuths(directions[before], up)
    angles[after] = np.abs((turns + 180) % 360 - 180)
    return {"internode_length": lengths, "divergence_angle": angles}


def azimuths(directions: np.ndarray, up: str) -> np.ndarray:
    """(K,) in degrees, anticlockwise seen from above, from the axis that follows `up` in xyz."""
    first, second, _ = np.roll(directions, 2 - "xyz".index(up), axis=1).T
    return np.degrees(np.arctan2(second, first)) % 360


def _section_areas(leaves: Leaves) -> np.ndarray:
    lengths = np.linalg.norm(np.diff(leaves.midribs, axis=1), axis=2)
    return lengths * (leaves.widths[:, 1:] + leaves.widths[:, :-1]) / 2
