"""A leaf's midrib and widths, from its points."""

import numpy as np
from numpy.polynomial.chebyshev import chebder, chebfit, chebval, chebvander

from skelight.core.leaves import SECTIONS
from skelight.geometry.vectors import perpendicular, unit

_ROUNDS = 3
_POINTS_PER_SECTION = 12  # at least, on average
_MOST_DEGREE, _OUTLINE_DEGREE = 7, 5  # of the polynomials for the midrib and the widths
_PLACES = np.linspace(-1, 1, SECTIONS)


def fit_blade(points: np.ndarray, along: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fit a principal curve (Hastie and Stuetzle 1989), and a parabola to each cross-section.

    Args:
        points: (N, 3) on one leaf.
        along: (N,) any distance from its base, such as the geodesic one. It is only a first guess.

    Returns:
        The midrib (SECTIONS, 3) from base to tip, and the flattened blade's widths (SECTIONS,).
    """
    centre, positions = points.mean(axis=0), _spanning(along)
    points = points - centre
    count = int(np.clip(len(points) // _POINTS_PER_SECTION, 1, 2 * (SECTIONS - 1)))
    # A round leaf would let a freer curve wind about on it.
    slenderness = np.ptp(along) / (4 * _spread_across(points, positions, count) + 1e-300)
    degree = int(np.clip(1.5 + slenderness / 1.5, 1, min(_MOST_DEGREE, count)))
    for _ in range(_ROUNDS):
        curve = _regress(points, positions, degree, count)
        feet, speeds = _evaluate(curve, positions)
        steps = np.vecdot(points - feet, speeds) / (np.vecdot(speeds, speeds) + 1e-300)
        positions = _spanning(positions + steps.clip(-0.5, 0.5))
    feet, speeds = _evaluate(_regress(points, positions, degree, count), positions)
    sections = _sections(positions, count)
    across, widths = _cross_sections(points - feet, unit(speeds), sections, count)
    midrib = chebvander(_PLACES, degree) @ _regress(points - across, positions, degree, count)
    seen = np.flatnonzero(np.bincount(sections, minlength=count))
    middles, degree = (2 * seen + 1) / count - 1, min(_OUTLINE_DEGREE, len(seen) // 2)
    outline = chebval(_PLACES, chebfit(middles, widths[seen], degree))
    return centre + midrib, outline.clip(0)


def _spanning(values: np.ndarray) -> np.ndarray:
    return 2 * (values - values.min()) / (np.ptp(values) + 1e-300) - 1


def _sections(positions: np.ndarray, count: int) -> np.ndarray:
    return np.minimum((positions + 1) / 2 * count, count - 1).astype(np.int64)


def _spread_across(points: np.ndarray, positions: np.ndarray, count: int) -> float:
    """The points' root mean square distance from a cubic through them."""
    degree = min(3, count)
    residuals = points - chebvander(positions, degree) @ _regress(points, positions, degree, count)
    return float(np.sqrt(np.vecdot(residuals, residuals).mean()))


def _regress(points: np.ndarray, positions: np.ndarray, degree: int, count: int) -> np.ndarray:
    """(degree + 1, 3) Chebyshev coefficients. Narrow sections weigh more, so the tip is kept."""
    sections = _sections(positions, count)
    basis = chebvander(positions, degree)
    weighted = basis.T / np.sqrt(np.bincount(sections)[sections])
    return np.linalg.solve(weighted @ basis + 1e-9 * np.eye(degree + 1), weighted @ points)


def _evaluate(curve: np.ndarray, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The curve's points and derivatives, each (N, 3)."""
    basis = chebvander(positions, len(curve) - 1)
    return basis @ curve, basis[:, :-1] @ chebder(curve)


def _cross_sections(
    offsets: np.ndarray, tangents: np.ndarray, sections: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's offset (N, 3) from its section's middle, and the sections' widths (count,).

    Points that lie evenly along an arc have a standard deviation of its length over the root of 12.
    Noise and a thick shell scatter them as much along the arc as off it, which is taken away.
    """
    sizes = np.maximum(np.bincount(sections, minlength=count), 1)

    def mean(values: np.ndarray) -> np.ndarray:
        sums = np.zeros((count, *values.shape[1:]))
        np.add.at(sums, sections, values)
        return (sums.T / sizes).T

    offsets = offsets - np.vecdot(offsets, tangents)[:, None] * tangents
    offsets -= mean(offsets)[sections]
    spreads, axes = np.linalg.eigh(mean(offsets[:, :, None] * offsets[:, None]))
    sideways, scales = axes[sections, :, 2], np.sqrt(spreads[:, 2].clip(1e-300))
    normals = unit(np.cross(tangents, sideways) + 1e-9 * perpendicular(sideways))
    x, y = np.vecdot(offsets, sideways), np.vecdot(offsets, normals)
    bowl = (x / scales[sections]) ** 2 - 1
    # Few points bend any parabola, so the fit is shrunk towards a straight line.
    depths = mean(bowl * y) / (mean(bowl**2) + 2 / sizes)
    slopes = 2 * (depths / scales)[sections] * x / scales[sections] + 1e-9
    arcs = x * (np.sqrt(1 + slopes**2) + np.arcsinh(slopes) / slopes) / 2
    variances = (mean(arcs**2) - mean(arcs) ** 2) * sizes / np.maximum(sizes - 1, 1)
    scatter = mean((y - depths[sections] * bowl) ** 2)
    across = x[:, None] * sideways + (depths[sections] * (bowl + 1))[:, None] * normals
    return across, np.sqrt(12 * np.maximum(variances - scatter, variances / 4).clip(0))
