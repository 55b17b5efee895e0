"""A cylinder fitted to a short section of a trunk or limb, and whether the points support it.

A laser does not enter wood. So a cylinder is believed where points lie around it, with almost none
inside it and few just outside. Foliage fills its volume, and fails that test at every radius.
"""

from typing import NamedTuple

import numpy as np

from skelight.runtime.jit import compiled

_BARK = 0.15  # in radii: how far a real stem departs from a circle
_TRIALS = 48
_MOST_POINTS = 400
_SECTORS = 16
_LEAST_POINTS = 8
_LEAST_SPREAD = 0.3  # of the circumference, were the points spread evenly (Simpson's index)
_UNKNOWNS = 5  # of a cylinder
_CHANCE_FIT = 4.0  # radius over residual: foliage seldom fits a cylinder more closely
_MOST_INSIDE, _MOST_OUTSIDE = 0.15, 0.6  # for each point on the surface
_MOST_AROUND = 0.4  # for each point in a blurred stem
_BLURRED_SUPPORT = 3.0


class Section(NamedTuple):
    """A cylinder through `centre` (3,) along the unit vector `axis` (3,).

    Attributes:
        support: roughly the log-likelihood of a cylinder against a clump of foliage. It is 0 if
            the cylinder is not believed.
        residual: the RMS distance from its surface of the points near it.
        seen: the share of its circumference that has points.
    """

    centre: np.ndarray
    axis: np.ndarray
    radius: float
    support: float = 0.0
    residual: float = 0.0
    seen: float = 0.0


@compiled()
def tolerance(radius: float, noise: float) -> float:
    """How far from a cylinder's surface a point may lie and be on it."""
    return _BARK * radius + noise


@compiled()
def fit_section(
    points: np.ndarray,
    rows: np.ndarray,
    guess: Section,
    least: float,
    most: float,
    shift: float,
    noise: float,
) -> Section:
    """Fit a cylinder to `points[rows]`, by RANSAC on circles and then by Gauss-Newton steps.

    Its radius lies between `least` and `most`, and its surface within `shift` of the guess's. A
    guess of radius 0 is thus a point on the surface. `noise` is that of the scanner.
    """
    failure = Section(guess.centre, guess.axis, guess.radius, 0.0, 0.0, 0.0)
    if len(rows) < _LEAST_POINTS:
        return failure
    frame, local = _in_frame(points, rows, guess)
    fit = _best_circle(local, guess.radius, least, most, shift, noise)
    if fit[2] == 0:
        return failure
    for _ in range(5):
        _refine(local, fit, noise)
    support, residual, seen, middle = _evidence(local, fit, noise)
    if support <= 0 or not _is_allowed(fit[0], fit[1], fit[2], guess.radius, least, most, shift):
        return failure
    centre, axis, length = np.empty(3), np.empty(3), np.sqrt(1 + fit[3] ** 2 + fit[4] ** 2)
    for k in range(3):
        axis[k] = (frame[2, k] + fit[3] * frame[0, k] + fit[4] * frame[1, k]) / length
        centre[k] = guess.centre[k] + fit[0] * frame[0, k] + fit[1] * frame[1, k]
        centre[k] += middle * length * axis[k]
    return Section(centre, axis, fit[2], support, residual, seen)


@compiled()
def blurred_section(
    points: np.ndarray, rows: np.ndarray, guess: Section, shift: float, noise: float
) -> Section:
    """A stem too thin or too blurred to be hollow: a column of `points[rows]` that stands alone.

    Its centre is found by mean shift, and its radius is the points' mean distance from that.
    None of it counts as seen.
    """
    failure = Section(guess.centre, guess.axis, guess.radius, 0.0, 0.0, 0.0)
    if len(rows) < _LEAST_POINTS:
        return failure
    frame, local = _in_frame(points, rows, guess)
    reach, centre = 1.5 * guess.radius + 2 * noise, np.zeros(3)
    core, halo, radius, length = 0, 0, 0.0, 0.0
    for round_ in range(5):
        sums, core, halo, radius, length = np.zeros(3), 0, 0, 0.0, 0.0
        for i in range(local.shape[1]):
            gap = np.hypot(local[0, i] - centre[0], local[1, i] - centre[1])
            halo += reach <= gap < 2 * reach
            if gap < reach + shift * (round_ == 0):
                core, radius, length = core + 1, radius + gap, length + abs(local[2, i] - centre[2])
                for k in range(3):
                    sums[k] += local[k, i]
        if core < _LEAST_POINTS:
            return failure
        for k in range(3):
            centre[k] = sums[k] / core
    if (
        halo > _MOST_AROUND * core
        or length < 0.7 * radius
        or np.hypot(centre[0], centre[1]) > shift
    ):
        return failure
    place = guess.centre.copy()
    for j in range(3):
        for k in range(3):
            place[k] += centre[j] * frame[j, k]
    return Section(place, guess.axis, radius / core, _BLURRED_SUPPORT, 0.0, 0.0)


@compiled()
def _in_frame(
    points: np.ndarray, rows: np.ndarray, guess: Section
) -> tuple[np.ndarray, np.ndarray]:
    """A frame (3, 3) about the guess's axis (Duff et al., 2017), and the points (3, n) in it."""
    x, y, z = guess.axis[0], guess.axis[1], guess.axis[2]
    sign = 1.0 if z >= 0 else -1.0
    a = -1 / (sign + z)
    across = (1 + sign * x * x * a, sign * x * y * a, -sign * x)
    frame = np.array((across, (x * y * a, sign + y * y * a, -y), (x, y, z)))
    rows = np.sort(rows)[:: (len(rows) - 1) // _MOST_POINTS + 1]
    local = np.zeros((3, len(rows)))
    for i in range(len(rows)):
        for j in range(3):
            for k in range(3):
                local[j, i] += frame[j, k] * (points[rows[i], k] - guess.centre[k])
    return frame, local


@compiled()
def _is_allowed(
    x: float, y: float, radius: float, guess: float, least: float, most: float, shift: float
) -> bool:
    offset = np.sqrt(x * x + y * y)
    return least <= radius <= most and (offset if guess > 0 else abs(offset - radius)) <= shift


@compiled(fastmath=True)
def _best_circle(
    local: np.ndarray, guess: float, least: float, most: float, shift: float, noise: float
) -> np.ndarray:
    """(5,) x, y, radius and two tilts of 0. The radius is 0 if no circle stands out."""
    u, v = local[0], local[1]
    best, highest, state = np.zeros(5), 0.0, 1
    picks = np.zeros(3, np.int64)
    anchor = 0
    for i in range(len(u)):
        if u[i] ** 2 + v[i] ** 2 < u[anchor] ** 2 + v[anchor] ** 2:
            anchor = i
    trials = 0
    for draw in range(4 * _TRIALS):
        x, y, radius = 0.0, 0.0, guess
        if draw > 0:
            for k in range(3):  # a generator of its own, so that no seed matters
                state = state * 48271 % 2147483647
                picks[k] = state % len(u)
            a, b, c = picks[0] if guess > 0 else anchor, picks[1], picks[2]
            bx, by, cx, cy = u[b] - u[a], v[b] - v[a], u[c] - u[a], v[c] - v[a]
            cross = 2 * (bx * cy - by * cx)
            if abs(cross) < 1e-6 * least * least:
                continue
            x = (cy * (bx * bx + by * by) - by * (cx * cx + cy * cy)) / cross
            y = (bx * (cx * cx + cy * cy) - cx * (bx * bx + by * by)) / cross
            x, y, radius = x + u[a], y + v[a], np.sqrt(x * x + y * y)
        if not _is_allowed(x, y, radius, guess, least, most, shift):
            continue
        on, against, pull_x, pull_y, scale = 1e-9, 0.0, 0.0, 0.0, 1 / tolerance(radius, noise)
        for i in range(len(u)):
            miss = (np.sqrt((u[i] - x) ** 2 + (v[i] - y) ** 2) - radius) * scale
            weight = max(1 - miss * miss, 0.0)
            against += (miss < -1.3) + 0.4 * (1.3 < miss < 3.3)
            on += weight
            pull_x += weight * (u[i] - x)
            pull_y += weight * (v[i] - y)
        # Points in one clump count for nothing, or a wide circle through a thin stem would win.
        score = on - (pull_x**2 + pull_y**2) / (on * radius**2) - against
        if score > highest:
            best[0], best[1], best[2], highest = x, y, radius, score
        trials += 1
        if trials == _TRIALS:
            break
    return best


@compiled(fastmath=True)
def _refine(local: np.ndarray, fit: np.ndarray, noise: float) -> None:
    """One damped Gauss-Newton step on `fit`, with Tukey's weights."""
    system, slope = np.zeros((5, 6)), np.ones(6)
    cutoff = 2 * tolerance(abs(fit[2]), noise)
    for i in range(local.shape[1]):
        w = local[2, i]
        x, y = local[0, i] - fit[0] - fit[3] * w, local[1, i] - fit[1] - fit[4] * w
        reach = np.sqrt(x * x + y * y) + 1e-9 * cutoff
        if abs(reach - fit[2]) < cutoff:
            slope[0], slope[1], slope[5] = x / reach, y / reach, reach - fit[2]
            slope[3], slope[4] = w * slope[0], w * slope[1]
            weight = (1 - (slope[5] / cutoff) ** 2) ** 2
            for j in range(5):
                for k in range(6):
                    system[j, k] += weight * slope[j] * slope[k]
    for j in range(3):
        system[j, j] += 0.05
    for j in range(3, 5):  # a short section says little of its tilt, so that is held near 0
        system[j, j] += cutoff**2
        system[j, 5] -= cutoff**2 * fit[j]
    for j in range(5):  # Gauss-Jordan, which a positive definite matrix needs no pivots for
        for i in range(5):
            factor = system[i, j] / system[j, j] if i != j else 0.0
            for k in range(6):
                system[i, k] -= factor * system[j, k]
    for j in range(5):
        fit[j] += system[j, 5] / system[j, j]


@compiled()
def _evidence(
    local: np.ndarray, fit: np.ndarray, noise: float
) -> tuple[float, float, float, float]:
    """A `Section`'s support, residual and seen share, and its points' mean place along the axis."""
    on, inside, outside, near, squares, along = 0, 0, 0, 0, 1e-6, 0.0
    sectors, start, width = np.zeros(_SECTORS), 0.0, tolerance(abs(fit[2]), noise)
    for i in range(local.shape[1]):
        w = local[2, i]
        x, y = local[0, i] - fit[0] - fit[3] * w, local[1, i] - fit[1] - fit[4] * w
        miss = (np.sqrt(x * x + y * y) - fit[2]) / width
        inside += miss < -1.3
        outside += 1.3 < miss < 3.3
        if abs(miss) < 2:
            near, squares = near + 1, squares + miss * miss
        if abs(miss) < 1:
            turn = np.arctan2(y, x) / (2 * np.pi)
            start = start if on else turn
            sectors[int((turn - start + 1) * _SECTORS + 0.5) % _SECTORS] += 1
            on, along = on + 1, along + w
    seen, crowding, arcs = 0.0, 0.0, 0
    for i, count in enumerate(sectors):
        seen += (count > 0) / _SECTORS
        crowding += count * count
        arcs += int(count > 0 and sectors[i - 1] == 0)
    is_hollow = inside <= _MOST_INSIDE * on and outside <= _MOST_OUTSIDE * on
    if on < _LEAST_POINTS or on * on < _LEAST_SPREAD * _SECTORS * crowding or not is_hollow:
        return 0.0, 0.0, 0.0, 0.0
    residual = width * np.sqrt(squares / (near - _UNKNOWNS))
    # A circle passes through any three limbs, and their many points say no more than a few.
    independent = on if arcs < 3 else min(on, 1.5 * seen * _SECTORS)
    support = max(independent - _UNKNOWNS, 0) * np.log(abs(fit[2]) / (_CHANCE_FIT * residual))
    return support, residual, seen, along / on
