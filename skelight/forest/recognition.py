"""Telling trees from other plants and from tubes, by their form alone."""

from dataclasses import dataclass

import numpy as np

from skelight.core.stand import upright_axes
from skelight.forest.columns import height_order, thin
from skelight.forest.plot import Stems, find_stems
from skelight.forest.settings import ForestSettings
from skelight.forest.terrain import canopy_height, rough_heights
from skelight.forest.trunks import Trunk
from skelight.geometry.all_neighbours import nearest_neighbours
from skelight.geometry.point_graph import covariances, sphericity

_MOST_POINTS = 60_000
_LEAST_POINTS = 64
_CLOSE, _FAR = 1 / 120, 1 / 40  # of the canopy's height: the spacings at which a crown is viewed
_MOST_SHEETS = 0.15  # real trees have up to 0.08, or 0.13 if sparse; most crop plants have more
_LEAST_BARE_FILL = 0.62  # real bare trees have 0.68 to 0.89
_LEAST_PAIR_FILL = 0.72  # two saplings or frames of a few tubes, side by side, have under 0.68
_LEAST_ROUGHNESS = 0.01  # real stems have 0.04 to 0.15
_ROUND = 0.08  # no crop plant has so low a roughness, so such a stem needs less support
_SHEATHED = 0.12  # the roughness of a stem in leaf sheaths is over this, and so is some bark's
_MOST_BLADES = 0.25  # of the points off the stem: maize has 0.4, and bare trees up to 0.2
_LEAST_LEAFY_FILL = 0.87  # real trees in leaf have 0.89 to 0.94, and crop plants up to 0.81
_LEAST_LYING_FILL = 0.8  # likewise for a plot on its side, whose ground counts too
_WIDE = 1.5  # in canopy heights. So wide a scan may be a slice of a plot, without its crowns.
_STOUT = 1 / 75  # a radius in canopy heights. If every stem is thicker, the scan is such a slice,
_CUT_OFF = 6.0  # and its trees are taken to be so many times as high.
_SURE_SUPPORT = 500.0  # of a whole stem; the sheaths and petioles of crop plants seldom have it


@dataclass(frozen=True)
class Form:
    """How a scan looks above its lowest fifth.

    Attributes:
        sheets: the share that looks flat from close by, as broad leaves and walls do.
        fill: the median sphericity from afar, which is near 1 where a crown fills its volume.
        width: its lesser extent in the plan, in canopy heights.
    """

    sheets: float = 1.0
    fill: float = 0.0
    width: float = 0.0

    @property
    def is_twiggy(self) -> bool:
        return self.sheets < _MOST_SHEETS and self.fill > _LEAST_BARE_FILL

    @property
    def is_leafy(self) -> bool:
        return self.is_twiggy and self.fill > _LEAST_LEAFY_FILL


def form_of(points: np.ndarray, up: str) -> Form:
    """Look at a sample of `points` (N, 3)."""
    points = points[:: len(points) // _MOST_POINTS + 1, upright_axes(up)]
    points = points[height_order(points)]
    if len(points) < _LEAST_POINTS or not (canopy := canopy_height(points)) > 0:
        return Form()
    close = points[thin(points, _CLOSE * canopy)[0]]
    close = close[rough_heights(close, points, canopy / 10) > canopy / 5]
    if len(close) < _LEAST_POINTS:
        return Form()
    neighbours = nearest_neighbours(close, 12)[1]
    spreads = covariances(close, neighbours) / canopy**2
    # This is 1 on a line and 0.5 on a sheet.
    linearity = (spreads**2).sum(axis=(1, 2)) / np.trace(spreads, axis1=1, axis2=2) ** 2
    sheets = ((sphericity(close, neighbours) < 0.5) & (linearity < 0.62)).mean()
    far = close[thin(close, _FAR * canopy)[0]]
    fill = np.median(sphericity(far, nearest_neighbours(far, 16)[1]))
    width = np.sqrt(12 * abs(np.linalg.eigvalsh(np.cov(close[:, :2].T))[0])) / canopy
    return Form(float(sheets), float(fill), float(width))


@dataclass(frozen=True)
class View:
    """A scan with the axis `up` taken as up. `stems` is None if its form rules trees out."""

    up: str
    form: Form
    stems: Stems | None = None

    @property
    def trunks(self) -> list[Trunk]:
        return self.stems.trunks if self.stems else []

    @property
    def has_ground(self) -> bool:
        return self.stems is not None and self.stems.terrain.is_scanned

    @property
    def sure_stems(self) -> int:
        """How many stems are long, round and hollow beyond doubt, yet no smoother than bark."""
        return sum(
            trunk.roughness > _LEAST_ROUGHNESS
            and trunk.support > _SURE_SUPPORT * (0.2 if trunk.roughness < _ROUND else 1)
            for trunk in self.trunks
        )

    @property
    def is_plot(self) -> bool:
        """Whether it has several trees; or their stems on the ground, without their crowns."""
        if self.form.is_leafy:
            return len(self.trunks) > 1
        if self.form.sheets >= _MOST_SHEETS:  # as thick stems are, in a low slice
            return self.has_ground and self.sure_stems > 2
        may_be_pair = self.has_ground or self.form.fill > _LEAST_PAIR_FILL
        is_many = self.sure_stems > (1 if may_be_pair else 2)
        return self.form.is_twiggy and is_many and not self.is_grass

    @property
    def is_grass(self) -> bool:
        """Whether it has the rough stalk and the narrow, flat blades of maize."""
        if self.stems is None or self.trunks[0].roughness < _SHEATHED:
            return False
        index, spacing = self.stems.index, self.stems.canopy / 700
        is_crown = self.stems.heights > self.stems.canopy / 5
        is_crown[self.trunks[0].surface_rows(index, index.points[0, 2], spacing)] = False
        if is_crown.sum() < _LEAST_POINTS:
            return False
        points = index.points[is_crown]
        points = points[thin(points, spacing)[0]]
        gaps, neighbours = nearest_neighbours(points, 20)
        least, middle, most = np.linalg.eigvalsh(covariances(points, neighbours)).T
        # Two twigs lie in a plane as well, but do not fill it.
        is_blade = (least < 0.12 * middle) & (middle > 0.15 * most) & (gaps[:, -1] < 6 * spacing)
        return bool(is_blade.mean() > _MOST_BLADES)

    def is_canopy_alone(self, is_laser_scan: bool) -> bool:
        """Whether foliage is all that it shows over the ground.

        What is not known to be a laser scan may be a filled solid, which is no denser at its base.
        """
        if self.stems is None or self.trunks or not (self.form.is_leafy and self.has_ground):
            return False
        levels = self.stems.heights / self.stems.canopy
        return is_laser_scan or bool(2 * (levels < 0.1).sum() > (levels < 0.4).sum())

    def is_tree(self, asked: bool) -> bool:
        """Whether a crown stands on a stem. A bare one may be any tubes, unless it was `asked`."""
        if self.form.is_leafy:
            has_bark = any(trunk.roughness > _LEAST_ROUGHNESS for trunk in self.trunks)
            return self.sure_stems > 0 or (has_bark and self.form.width < _WIDE)
        return asked and self.form.is_twiggy and self.sure_stems > 0 and not self.is_grass


def inspect(points: np.ndarray, up: str, may_turn: bool, settings: ForestSettings) -> View:
    """Look for trees in `points` (N, 3); and if it `may_turn`, with the other axes up as well."""
    views = [_view(points, up, form_of(points, up), settings)]
    if may_turn and views[0].form.fill > _LEAST_LYING_FILL and not views[0].sure_stems:
        forms = {axis: form_of(points, axis) for axis in "xyz" if axis != up}
        views += [_view(points, axis, f, settings) for axis, f in forms.items() if f.is_leafy]
    return max(views, key=lambda view: view.sure_stems)


def _view(points: np.ndarray, up: str, form: Form, settings: ForestSettings) -> View:
    if not form.is_twiggy and form.width < _WIDE:
        return View(up, form)
    upright = points[:, upright_axes(up)]
    stems = find_stems(upright, settings)
    views = [View(up, form, stems)]
    if form.width >= _WIDE and all(t.radius > _STOUT * stems.canopy for t in stems.trunks):
        views.append(View(up, form, find_stems(upright, settings, _CUT_OFF * stems.canopy)))
    return max(views, key=lambda view: len(view.trunks))
