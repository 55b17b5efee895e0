"""Finding the stems that stand on the terrain, and following each up and down."""

from dataclasses import dataclass
from functools import cached_property
from statistics import median

import numpy as np
from scipy.spatial import KDTree

from skelight.forest.columns import ColumnIndex, rows_in_cylinder, thin
from skelight.forest.sections import Section, blurred_section, fit_section
from skelight.forest.settings import ForestSettings
from skelight.forest.terrain import Terrain
from skelight.geometry.all_neighbours import nearest_neighbours
from skelight.geometry.point_graph import covariances, sphericity
from skelight.geometry.vectors import unit
from skelight.runtime.jit import compiled

UP = np.array([0.0, 0.0, 1.0])
NOISE = 0.3  # of the spacing that points are thinned to: a laser's range error, near enough
_STEP_IN_RADII, _STEP_IN_SPACINGS = 2.0, (7.0, 20.0)
_MOST_MISSES = 10  # steps in a row without a believed section
_MISS_COST = 0.4  # against a hit. A trace is cut where its hits most outweigh its misses.
_SURE_SUPPORT = 5.0  # a section with less counts as part of a hit
_SHRINK, _SWELL = 0.65, 1.25  # of the radius from one step to the next, going up
_LEAST_SECTIONS = 5
_LEAST_EVIDENCE = 1200.0  # a stem's support, times the length that was seen of it in radii
_UNSEEN_BEND = 0.3  # aside, for each unit of height below a trace
_ROUGHER = 2.0  # than the sections below it: a rougher one runs round several limbs, or leaves
_FAINT = 0.1  # of another stem's support
_SLIGHT = 0.25  # of a surer stem's radius
_USUAL_SLOPE = 0.6  # rise over run, between the feet of trees that were cut out of their ground
_LEAST_IN_LINE = 0.94  # the cosine between a section and the line to it across a gap
_LEAST_UPRIGHT = 0.7  # the cosine of the lean


@dataclass(frozen=True)
class Trunk:
    """The believed sections of one stem, from the lowest up."""

    sections: list[Section]

    @cached_property
    def centres(self) -> np.ndarray:
        return np.array([section.centre for section in self.sections])

    @cached_property
    def radii(self) -> np.ndarray:
        return np.array([section.radius for section in self.sections])

    @cached_property
    def radius(self) -> float:
        """The median of its lowest quarter."""
        return float(np.median(self.radii[: len(self.sections) // 4 + 1]))

    @cached_property
    def support(self) -> float:
        return sum(section.support for section in self.sections)

    @cached_property
    def roughness(self) -> float:
        """Its sections' median residual over their radius. A blurred section counts as 1."""
        return float(np.median([s.residual / s.radius if s.seen else 1 for s in self.sections]))

    @cached_property
    def course(self) -> np.ndarray:
        """(3,) the direction of its upper half."""
        middle = self.sections[(len(self.sections) - 1) // 2]
        return unit(self.sections[-1].centre - middle.centre + middle.radius * UP)

    @cached_property
    def best(self) -> Section:
        """The best supported section of its lower third."""
        lower = self.sections[: len(self.sections) // 3 + 1]
        return max(lower, key=_merit)

    def at_levels(self, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Centres (Q, 3) and radii (Q,). Below its lowest section it runs straight on."""
        centres = self.centres
        lean = centres[min(4, len(centres) - 1)] - centres[0] + self.radius * UP
        found = np.column_stack([np.interp(levels, centres[:, 2], axis) for axis in centres.T])
        found += (levels - centres[0, 2]).clip(None, 0)[:, None] * lean / lean[2]
        return found, np.interp(levels, centres[:, 2], self.radii)

    def surface_rows(
        self, index: ColumnIndex, foot: float, noise: float, margin: float = 0.3
    ) -> np.ndarray:
        """The rows of the points within `margin` radii of it, from the level `foot` up.

        Some come twice.
        """
        top = self.sections[-1].centre[2] + self.sections[-1].radius
        count = int((top - foot) / (2 * self.radius)) + 2
        centres, radii = self.at_levels(np.linspace(foot, top, count))
        rows = [
            rows_in_cylinder(
                index,
                (low + high) / 2,
                unit(high - low + noise * UP),
                0.6 * float(np.linalg.norm(high - low)) + noise,
                (1 + margin) * radius + 2 * noise,
            )
            for low, high, radius in zip(centres, centres[1:], radii, strict=False)
        ]
        return np.concatenate(rows)


def find_trunks(
    index: ColumnIndex,
    terrain: Terrain,
    heights: np.ndarray,
    canopy: float,
    settings: ForestSettings,
) -> list[Trunk]:
    """Every stem that can be followed far enough, from near enough to the ground.

    `heights` (N,) are those of the index's points above the terrain.
    """
    spacing, trunks = settings.scene_spacing * canopy, []
    seeds = _seed_sections(index, heights, canopy, settings)
    positions = np.array([seed.centre for seed in seeds]).reshape(-1, 3)
    is_open, plan = np.ones(len(seeds), bool), KDTree(positions[:, :2])
    for number, seed in enumerate(seeds):
        if not is_open[number]:
            continue
        trunk = follow_trunk(index, seed, spacing)
        if len(trunk.sections) < _LEAST_SECTIONS:
            continue
        near = np.array(plan.query_ball_point(seed.centre[:2], canopy / 5))
        centres, radii = trunk.at_levels(positions[near, 2])
        is_open[near] &= np.linalg.norm(positions[near] - centres, axis=1) > radii
        if _stands(trunk, terrain, spacing, settings.least_trunk * canopy):
            trunks.append(trunk)
    trunks = _without_limbs(trunks, terrain)
    if terrain.is_scanned:
        return trunks
    return [t for t in trunks if not _hangs(t, trunks, terrain, settings.stem_band[0] * canopy)]


def follow_trunk(index: ColumnIndex, seed: Section, spacing: float) -> Trunk:
    """Follow a stem both ways from `seed`, each section being the guess for the next."""
    down = _follow(index, seed._replace(axis=-seed.axis), spacing, 1 / _SWELL, 1 / _SHRINK)
    down = [section._replace(axis=-section.axis) for section in reversed(down)]
    return Trunk([*down, seed, *_follow(index, seed, spacing, _SHRINK, _SWELL)])


def foot_level(trunk: Trunk, terrain: Terrain, index: ColumnIndex) -> float:
    """Where the axis meets the terrain; or without scanned ground, the stem's lowest point."""
    lowest = trunk.sections[0]
    level = lowest.centre[2]
    for _ in range(3):
        level -= terrain.heights(trunk.at_levels(np.array([level]))[0])[0]
    if terrain.is_scanned:
        return float(level)
    reach = abs(lowest.centre[2] - level) + 4 * lowest.radius
    rows = rows_in_cylinder(index, lowest.centre, UP, reach, 2 * lowest.radius)
    return float(index.points[rows, 2].min(initial=lowest.centre[2]))


def _seed_sections(
    index: ColumnIndex, heights: np.ndarray, canopy: float, settings: ForestSettings
) -> list[Section]:
    """Believed sections around the positions that look most like upright bark, the best first."""
    low, high = np.multiply(settings.stem_band, canopy)
    spacing = settings.scene_spacing * canopy
    points = index.points[(low < heights) & (heights < high)]
    if len(points) < 16:
        return []
    points = points[thin(points, 2 * spacing)[0]]
    likeness = _stem_likeness(points, spacing)
    patches = thin(points, canopy / 50)[1]
    order = np.lexsort((-likeness, patches))
    bests = order[np.flatnonzero(np.diff(patches[order], prepend=-1))]
    seeds = []
    for place in points[bests[likeness[bests] > 0.3]]:
        guess = Section(place, UP, settings.stem_radii[0] * canopy / 2)
        rows = rows_in_cylinder(index, place, UP, canopy / 80, 4 * guess.radius)
        seeds.append(blurred_section(index.points, rows, guess, 2 * guess.radius, NOISE * spacing))
        for most in np.multiply(settings.stem_radii, canopy):
            rows = rows_in_cylinder(index, place, UP, canopy / 100 + most / 4, 2.5 * most)
            guess, least = Section(place, UP, 0.0), max(spacing, most / 10)
            seeds.append(
                fit_section(index.points, rows, guess, least, most, most / 4, NOISE * spacing)
            )
    return sorted((s for s in seeds if s.support), key=_merit, reverse=True)


def _stem_likeness(points: np.ndarray, spacing: float) -> np.ndarray:
    """(N,) from 0 to 1. A thick stem is an upright sheet, and a thin one an upright line."""
    neighbours = nearest_neighbours(points, 16)[1]
    normals = np.linalg.eigh(covariances(points, neighbours))[1][..., 0]
    as_sheet = (1 - abs(normals[:, 2])) * (1 - sphericity(points, neighbours) ** 2)
    kept, stand_ins = thin(points, 6 * spacing)
    spreads = covariances(points[kept], nearest_neighbours(points[kept], 12)[1])
    upright = spreads[:, 2, 2] / (np.trace(spreads, axis1=1, axis2=2) + 1e-300)
    return np.maximum(as_sheet[neighbours].mean(axis=1), 2 * upright[stand_ins] - 1)


def _follow(
    index: ColumnIndex, start: Section, spacing: float, shrink: float, swell: float
) -> list[Section]:
    """The sections after `start`, along its axis. Their radii change within these ratios."""
    found, axis, radius, way = [start], start.axis, start.radius, np.sign(start.axis[2])
    misses, score, highest, kept, thinnest = 0, 0.0, 0.0, 1, np.inf
    while misses < min(_MOST_MISSES, 2 * len(found)):
        step, last = _step(radius, spacing), found[-1]
        ahead = (misses + 1) * step
        # Past a long gap, a circle that is thicker than the stem runs round several limbs.
        most = (swell if misses < 2 or way < 0 else 1.05) * min(radius, thinnest)
        guess = Section(last.centre + ahead * axis, axis, radius)
        bounds = shrink * min(radius, last.radius), most, 0.4 * radius + 0.12 * ahead
        section = _next_section(index, guess, step, *bounds, NOISE * spacing)
        if not (section.support and _continues(found, section, axis, step, NOISE * spacing)):
            misses, score = misses + 1, score - _MISS_COST
            # A fork turns the last sections aside, so the search returns to the stem's course.
            axis = unit(axis + unit(last.centre - found[max(len(found) - 8, 0)].centre))
            continue
        found.append(section)
        chord = unit(section.centre - found[max(len(found) - 4, 0)].centre)
        axis = unit(axis + section.axis + 2 * chord)
        radius = median(section.radius for section in found[-3:])
        if way > 0 and len(found) >= 3:
            thinnest = min(thinnest, median(section.radius for section in found[-5:]))
        misses, score = 0, score + min(section.support / _SURE_SUPPORT, 1)
        if score > highest:
            highest, kept = score, len(found)
    return found[1:kept]


@compiled()
def _next_section(
    index: ColumnIndex,
    guess: Section,
    step: float,
    least: float,
    most: float,
    shift: float,
    noise: float,
) -> Section:
    """A cylinder near the `guess`, or else a blurred stem. The bounds are as for `fit_section`."""
    for half_length in (0.6 * step, 1.5 * step):  # a sparse scan needs the longer
        reach = 3 * guess.radius + shift
        rows = rows_in_cylinder(index, guess.centre, guess.axis, half_length, reach)
        section = fit_section(index.points, rows, guess, least, most, shift, noise)
        if section.support:
            return section
    blur = blurred_section(index.points, rows, guess, shift, noise)
    radius = min(blur.radius, guess.radius)  # twigs swell a blur
    support = blur.support if least < blur.radius < most else 0.0
    return Section(blur.centre, blur.axis, radius, support, 0.0, 0.0)


def _continues(
    found: list[Section], section: Section, axis: np.ndarray, step: float, noise: float
) -> bool:
    """Whether a `section` that was looked for along `axis` is of the same stem as those `found`."""
    stride, way = section.centre - found[-1].centre, np.sign(found[0].axis[2])
    rise = way * unit(section.centre - found[max(len(found) - 3, 0)].centre)[2]
    is_in_line = stride @ axis < 2.5 * step or unit(stride) @ section.axis > _LEAST_IN_LINE
    residuals = [earlier.residual for earlier in found[-9:] if earlier.seen] or [np.inf]
    is_bark = way < 0 or section.residual < _ROUGHER * median(residuals) + noise / 2
    return stride @ axis > step / 3 and rise > _LEAST_UPRIGHT and is_in_line and is_bark


def _merit(section: Section) -> float:
    return section.support * section.seen


def _step(radius: float, spacing: float) -> float:
    least, most = _STEP_IN_SPACINGS
    return min(max(_STEP_IN_RADII * radius, least * spacing), most * spacing)


def _stands(trunk: Trunk, terrain: Terrain, spacing: float, least_length: float) -> bool:
    """Whether it is sure, long and slender, and more of it was seen than is hidden below."""
    seen = sum(_step(section.radius, spacing) for section in trunk.sections)
    hidden = terrain.heights(trunk.centres[:1])[0]
    is_sure = trunk.support * seen / trunk.radius > _LEAST_EVIDENCE
    return bool(is_sure and seen > max(least_length, 5 * trunk.radius, 1.2 * hidden))


def _hangs(trunk: Trunk, trunks: list[Trunk], terrain: Terrain, margin: float) -> bool:
    """Whether it is a part of a much surer stem's crown, in a scan that has no ground.

    It then begins steeply above that stem's foot; or it is slight, and ends in the air.
    """
    surer = [other for other in trunks if other.support > 2 * trunk.support]
    x, y, z = (trunk.centres[0] - np.reshape([other.centres[0] for other in surer], (-1, 3))).T
    is_slight = any(trunk.radius < _SLIGHT * other.radius for other in surer)
    is_aloft = terrain.heights(trunk.centres[:1])[0] > margin
    return bool((z > margin + _USUAL_SLOPE * np.hypot(x, y)).any() or (is_slight and is_aloft))


def _without_limbs(trunks: list[Trunk], terrain: Terrain) -> list[Trunk]:
    """Of the traces that run into one another on their way to the ground, keep the surest."""
    kept: list[Trunk] = []
    feet = np.empty((0, 2))
    for trunk in sorted(trunks, key=lambda trunk: -trunk.support):
        lowest, highest = trunk.centres[[0, -1]]
        ground = lowest[2] - terrain.heights(lowest[None])[0]
        levels = np.linspace(ground, (lowest[2] + highest[2]) / 2, 32)
        near = np.linalg.norm(feet - lowest[:2], axis=1) < (highest[2] - ground) / 2
        if not any(_meet(trunk, kept[other], levels) for other in np.flatnonzero(near)):
            kept.append(trunk)
            feet = np.vstack([feet, lowest[:2]])
    return kept


def _meet(a: Trunk, b: Trunk, levels: np.ndarray) -> bool:
    """Whether `a` is inside `b` at any of the `levels`. An unseen part may bend aside."""
    (own, own_radii), (other, radii) = a.at_levels(levels), b.at_levels(levels)
    unseen = (max(a.centres[0, 2], b.centres[0, 2]) - levels).clip(0)
    # Between the whorls of a dense conifer, foliage can pass for a faint stem beside the true one.
    reaches = 2 * (radii + own_radii) if a.support < _FAINT * b.support else radii + own_radii / 2
    margins = reaches + _UNSEEN_BEND * unseen
    return bool((np.linalg.norm(own - other, axis=1) < margins).any())
