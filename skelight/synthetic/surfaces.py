"""Points on the surface of a model's tubes, each with its place on the axis."""

from dataclasses import dataclass, fields

import numpy as np

from skelight.core.labels import Label
from skelight.geometry.vectors import unit
from skelight.runtime.jit import compiled
from skelight.synthetic.tubes import Tube

_CAP_ANGLES = np.radians([30.0, 60.0, 90.0])[:, None]
_PROBES = unit(np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1], [1, -1, 1], [1, 1, -1.0]]))
# The columns of a ring. Its foot is its place on the true axis, which stops short of a cap.
_CENTRE, _ACROSS, _TANGENT, _WIDTH, _CURL, _FOOT = 0, 3, 6, 9, 10, 11
_BLADE = int(Label.LEAF)


@dataclass
class Samples:
    """Rows of points, outward normals, true balls (N, 4), axis directions and labels.

    `tubes` (N,) is the index of the tube that each lies on, or -1.
    """

    points: np.ndarray
    normals: np.ndarray
    balls: np.ndarray
    directions: np.ndarray
    labels: np.ndarray
    tubes: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> Samples:
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Samples(*(getattr(self, column.name).take(rows, 0) for column in fields(self)))

    def __len__(self) -> int:
        return len(self.points)

    def __add__(self, other: Samples) -> Samples:
        pairs = ([getattr(rows, column.name) for rows in (self, other)] for column in fields(self))
        return Samples(*map(np.concatenate, pairs))


def sample_tubes(
    rng: np.random.Generator,
    tubes: list[Tube],
    count: int,
    thin_bias: float = 0.0,
    keep_buried: bool = False,
) -> Samples:
    """About `count` points: by area, or with a `thin_bias` of 1 by length."""
    each = [_rings(tube) for tube in tubes]
    rings = np.concatenate(each)
    owner = np.repeat(np.arange(len(each)), [len(rows) for rows in each])
    first = np.flatnonzero(owner[:-1] == owner[1:])
    forms = np.array(
        [[s.label, s.flatness**0.5, s.squareness, s.fold, s.roughness] for s in tubes]
    )[owner[first]]
    a, b = rings[first], rings[first + 1]
    slant = np.hypot(np.linalg.norm(b[:, :3] - a[:, :3], axis=1), b[:, _WIDTH] - a[:, _WIDTH])
    girth = (a[:, _WIDTH] + b[:, _WIDTH]) * np.where(forms[:, 0] == _BLADE, 1, np.pi)
    areas = slant * girth / (a[:, -1] + b[:, -1]) ** thin_bias
    if (support := forms[:, 0] == Label.GROUND).any() and not support.all():
        areas[support] *= min(1, rng.uniform(0.3, 3) * areas[~support].sum() / areas[support].sum())
    starts = np.append(0, np.cumsum(rng.multinomial(count, areas / areas.sum())))
    rows = np.empty((count, 13))
    _sweep(a, b, forms, starts, rng.random((count, 2)), rng.normal(size=(4, 4)), rows)
    labels = np.repeat(forms[:, 0].astype(np.int64), np.diff(starts))
    owners = np.repeat(owner[first], np.diff(starts))
    samples = Samples(rows[:, :3], rows[:, 3:6], rows[:, 6:10], rows[:, 10:], labels, owners)
    buried = np.zeros(count, bool)
    if not keep_buried:
        _bury(a, b, forms, owner[first], starts, rows, buried)
    return samples[~buried]


def _rings(tube: Tube) -> np.ndarray:
    tangents, across = tube.tangents, tube.across
    if across is None:
        across = _PROBES[np.abs(tangents @ _PROBES.T).max(axis=0).argmin()]
    if tube.label == Label.GROUND:  # revolved about one axis, whichever way its profile runs
        tangents = np.tile([0.0, 0.0, 1.0], (len(tangents), 1))
    sides = unit(across - (tangents @ across)[:, None] * tangents)
    if tube.twist:
        angles = tube.twist * np.linspace(0, 1, len(sides))[:, None] ** 2
        sides = np.cos(angles) * sides + np.sin(angles) * np.cross(tangents, sides)
    steps = np.linspace(0, len(tube.curl) - 1, len(sides))[:, None]
    radii, curls = tube.radii[:, None], np.interp(steps, np.arange(len(tube.curl)), tube.curl)
    rings = np.hstack([tube.path, sides, tangents, radii, curls, tube.path, radii])
    ends = []
    for row, sign, bulge, joint in zip(
        rings[[0, -1]], (-1, 1), tube.caps, (tube.start, tube.end), strict=True
    ):
        if joint is not None:
            bulge = None if 0 < joint[1] < len(joint[0].path) - 1 else 1.0  # fills an elbow
        cap = np.tile(row, (0 if bulge is None else len(_CAP_ANGLES), 1))
        if bulge is not None:
            cap[:, :3] += sign * bulge * row[_WIDTH] * np.sin(_CAP_ANGLES) * row[6:9]
            cap[:, _WIDTH] *= np.cos(_CAP_ANGLES[:, 0])
        ends.append(cap)
    return np.concatenate([ends[0][::-1], rings, ends[1]])


@compiled()
def _sweep(
    a: np.ndarray,
    b: np.ndarray,
    forms: np.ndarray,
    starts: np.ndarray,
    draws: np.ndarray,
    waves: np.ndarray,
    rows: np.ndarray,
) -> None:
    ring, third = np.empty(a.shape[1]), np.empty(3)
    for segment in range(len(a)):
        label, stretch, power, fold, roughness = forms[segment]
        w0, w1 = a[segment, _WIDTH], b[segment, _WIDTH]
        for row in range(starts[segment], starts[segment + 1]):
            t = draws[row, 0]
            if abs(w1 - w0) > 0.05 * w0:  # the wider end has more of the area
                t = (np.sqrt(w0 * w0 + t * (w1 * w1 - w0 * w0)) - w0) / (w1 - w0)
            for column in range(len(ring)):
                ring[column] = a[segment, column] + t * (b[segment, column] - a[segment, column])
            _third_axis(ring, third)
            if label == _BLADE:
                side, bent = 2 * draws[row, 1] - 1, ring[_CURL] + 1e-6
                x, y = np.sin(bent * side) / bent, (1 - np.cos(bent * side)) / bent
                y, nx, ny = y + fold * abs(side), -np.sin(bent * side), np.cos(bent * side)
            else:
                nx, ny = np.cos(2 * np.pi * draws[row, 1]), np.sin(2 * np.pi * draws[row, 1])
                out = 1.0 if power == 2 else (abs(nx) ** power + abs(ny) ** power) ** (-1 / power)
                x, y, nx, ny = nx * out * stretch, ny * out / stretch, nx / stretch, ny * stretch
            for axis in range(3):
                spoke = x * ring[_ACROSS + axis] + y * third[axis]
                rows[row, axis] = ring[_CENTRE + axis] + ring[_WIDTH] * spoke
                rows[row, 3 + axis] = nx * ring[_ACROSS + axis] + ny * third[axis]
                rows[row, 10 + axis] = ring[_TANGENT + axis]
            for column in range(4):
                rows[row, 6 + column] = ring[_FOOT + column]
            if roughness > 0:
                _roughen(rows[row], ring, waves, roughness)


@compiled(inline="always")
def _third_axis(ring: np.ndarray, third: np.ndarray) -> None:
    for axis in range(3):
        i, j = (axis + 1) % 3, (axis + 2) % 3
        third[axis] = (
            ring[_TANGENT + i] * ring[_ACROSS + j] - ring[_TANGENT + j] * ring[_ACROSS + i]
        )


@compiled(inline="always")
def _roughen(row: np.ndarray, ring: np.ndarray, waves: np.ndarray, roughness: float) -> None:
    """Waves about one radius long, whose rate is rounded so that a taper does not chirp them."""
    rate, height = 2.0 ** np.floor(1.5 - np.log2(ring[-1] + 1e-9)), 0.0
    for wave in waves:
        height += np.sin(rate * (row[0] * wave[0] + row[1] * wave[1] + row[2] * wave[2]) + wave[3])
    for axis in range(3):
        row[axis] += 0.5 * roughness * height * ring[_WIDTH] * row[3 + axis]


@compiled()
def _bury(
    a: np.ndarray,
    b: np.ndarray,
    forms: np.ndarray,
    owner: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    buried: np.ndarray,
) -> None:
    """Mark the points of each segment that lie inside a segment of another tube."""
    middles, steps = (a[:, :3] + b[:, :3]) / 2, b[:, :3] - a[:, :3]
    lengths = np.sqrt((steps * steps).sum(axis=1))
    reach = lengths / 2 + np.maximum(a[:, _WIDTH], b[:, _WIDTH]) * forms[:, 1]
    third = np.empty(3)
    for host in range(len(a)):
        if forms[host, 0] != 0 or lengths[host] == 0:
            continue
        _third_axis(a[host], third)
        for segment in range(len(a)):
            apart = 0.0
            for axis in range(3):
                apart += (middles[segment, axis] - middles[host, axis]) ** 2
            if apart > (reach[segment] + reach[host]) ** 2 or owner[segment] == owner[host]:
                continue
            for row in range(starts[segment], starts[segment + 1]):
                t = x = y = 0.0
                for axis in range(3):
                    offset = rows[row, axis] - a[host, axis]
                    t += offset * steps[host, axis] / lengths[host] ** 2
                    x += offset * a[host, _ACROSS + axis] / forms[host, 1]
                    y += offset * third[axis] * forms[host, 1]
                width = a[host, _WIDTH] + t * (b[host, _WIDTH] - a[host, _WIDTH])
                buried[row] |= -0.05 <= t <= 1.05 and x * x + y * y < 0.94 * width * width
