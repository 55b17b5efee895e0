"""Refusing coordinates that cannot be measured: degrees, and map coordinates in float32."""

import numpy as np

from skelight.errors import SkelightError

DEGREES = "x and y are degrees of longitude and latitude, while z is a length"
REPROJECT = "reproject it to a map grid such as UTM, for example with `pdal translate`"

_SAMPLE = 1024
_FEWEST_POINTS = 16  # with fewer, a coincidence could pass for either fault
# A degree is 111 km, so a scan in degrees is a needle. Nothing that is scanned is this slender.
_NEEDLE = 500
# Steps of float32 across the scan. Fewer than the first always ruin it, and more than the second
# never do. In between, it depends on how close together the points are.
_STEPS_ACROSS = (200, 5000)


def spread_sample(rows: np.ndarray) -> np.ndarray:
    """About a thousand rows, evenly spread and in their order."""
    return rows[:: max(len(rows) // _SAMPLE, 1)]


def require_measurable(points: np.ndarray) -> None:
    """Refuse finite `points` (N, 3) that are in degrees, or that float32 has rounded coarsely."""
    if len(points) < _FEWEST_POINTS:
        return
    ordered = np.sort(spread_sample(points), axis=0)
    strays = len(ordered) // 100
    low, high = ordered[strays], ordered[-1 - strays]
    extent, reach = high - low, np.maximum(-low, high)
    width = extent[:2].max()
    if 100 * width < reach[:2].max() <= 360 and 0 < _NEEDLE * width < extent[2]:
        raise SkelightError(
            f"{DEGREES} (it is {width:.2g} wide, {extent[2]:.3g} high); {REPROJECT}"
        )
    steps = np.ldexp(1.0, np.frexp(reach)[1] - 24)  # between neighbouring float32 values
    for axis in np.argsort(-steps):
        step, values = steps[axis], ordered[strays : len(ordered) - strays, axis]
        across = extent.max() / step
        if across >= _STEPS_ACROSS[1] or not _is_float32(values, step):
            continue
        if across < _STEPS_ACROSS[0] or _spacing(points, axis, np.median(values), step) < step:
            raise SkelightError(
                f"its coordinates were stored as float32, which near {reach[axis]:,.0f} holds "
                f"{'xyz'[axis]} only to {step:.2g}; export it again from the original, as float64 "
                "or LAS, or with the offset subtracted"
            )


def _is_float32(ordered: np.ndarray, step: float) -> bool:
    """By the values, since a conversion to float64 or text does not bring the digits back."""
    gaps = np.diff(ordered)
    return bool((ordered.astype(np.float32) == ordered).all() and (gaps == step).any())


def _spacing(points: np.ndarray, axis: int, middle: float, step: float) -> float:
    """The median distance from a point to its nearest neighbour, in a slab through the cloud."""
    from scipy.spatial import KDTree

    slab = np.unique(points[np.abs(points[:, axis] - middle) < 20 * step], axis=0)
    return float(np.median(KDTree(slab).query(spread_sample(slab), k=2)[0][:, 1]))
