"""Broad-leaved crops. Petioles, buds and pods count as stem, and each leaflet as a leaf."""

from dataclasses import dataclass, replace

import numpy as np

from skelight.synthetic.blades import add_blade, arc, outline
from skelight.synthetic.choices import pick
from skelight.synthetic.tubes import UP, Joint, Tube, TubeModel

_GOLDEN_ANGLE = np.radians(137.5)
_ALONG = np.linspace(0, 1, 19)  # the positions along a blade, as shares of its length


@dataclass
class LeafForm:
    """What the leaves of one plant have in common.

    Attributes:
        slimness: a blade's half-width over its length.
        stalk: the petiole's length over the blade's.
        girth: the petiole's radius over the stem's.
        degrees: between the petiole and the stem.
        droop: how far a blade bends from base to tip, in degrees.
        lobes: the depth of the notches in its edge, as a share of its half-width.
        pairs: of leaflets beside the last one.
        leaflet: their length over the last one's.
    """

    slimness: float
    stalk: float
    girth: float
    degrees: float
    droop: float
    lobes: float = 0.0
    pairs: int = 0
    leaflet: float = 0.6


def dicot(model: TubeModel) -> None:
    """A seedling such as tomato: two long cotyledons, and lobed or pinnate leaves above them."""
    rng, tidy = model.rng, model.tidy
    age = rng.random()  # from bare cotyledons to several grown leaves
    main, first = _seedling_stem(model, 22 * age**2 * rng.uniform(0.3, 1) + 12 * tidy)
    radius, azimuth = main.radii[first], rng.uniform(0, 2 * np.pi)
    size = max(radius * rng.uniform(17, 36), main.length * rng.uniform(0.3, 0.7))
    stalk = rng.uniform(0.02, 0.12) + age**1.5 * rng.uniform(0, 0.6)
    form = LeafForm(rng.uniform(0.12, 0.22), stalk, 0.65, rng.uniform(20, 60), rng.uniform(10, 100))
    _add_opposite(model, (main, first), azimuth, size, form)
    count = min(int(age * rng.uniform(2, 6)), 2 if tidy else 5)
    size = radius * (12 if tidy else 2.5) + size * age * rng.uniform(0.4, 1.1)
    for rank in range(count):
        length = max(size * rng.uniform(0.55, 0.9) ** rank, 3 * radius)
        pairs = int(length / radius / rng.uniform(9, 20)) * (not tidy)
        stalk = rng.uniform(0.2, 0.6) + min(pairs, 2) * rng.uniform(0.2, 0.6)
        form = LeafForm(rng.uniform(0.2, 0.38), stalk, 0.6, rng.uniform(10, 65), rng.uniform(0, 90))
        form.lobes, form.pairs = rng.uniform(0, 0.6) * (not tidy), min(pairs, 3)
        heading = azimuth + np.pi / 2 + rank * rng.uniform(_GOLDEN_ANGLE, np.pi)
        node = first + round((len(main.path) - 1 - first) * min((rank + 2) / (count + 1), 1))
        _add_leaf(model, (main, node), heading, length, form)
    if not tidy and age > 0.1:
        _add_buds(model, main.at(1))


def rosette(model: TubeModel) -> None:
    """A seedling such as tobacco: round leaves that outgrow the cotyledons, from a short shoot."""
    rng = model.rng
    count = rng.integers(1, 7)
    main, first = _seedling_stem(model, count * rng.uniform(0, 5) * rng.random())
    radius, azimuth = main.radii[first], rng.uniform(0, 2 * np.pi)
    form = LeafForm(rng.uniform(0.3, 0.5), rng.uniform(0.1, 0.5), 0.6, rng.uniform(25, 70), 15)
    _add_opposite(model, (main, first), azimuth, radius * rng.uniform(10, 26), form)
    size = radius * rng.uniform(10, 26) * count**0.5
    stalk, degrees = 0.1 + rng.random() ** 2 * count / 3, rng.uniform(15, 60)
    for rank, node in enumerate(np.linspace(first, len(main.path) - 1, count + 1)[1:]):
        length = max(size * min((count - rank) / 2.5, 1) * rng.uniform(0.5, 1.1), 3.5 * radius)
        form = replace(form, stalk=stalk * (length / size) ** 0.5, girth=0.8, degrees=degrees)
        heading = azimuth + np.pi / 2 + rank * _GOLDEN_ANGLE + rng.normal(0, 0.3)
        _add_leaf(model, (main, round(node)), heading, length, form)
    if rng.random() < 0.5:
        _add_buds(model, main.at(1))


def legume(model: TubeModel) -> None:
    """A soybean of any age: a pair of simple leaves, and then long petioles with three leaflets."""
    rng = model.rng
    nodes = int(model.log_uniform(1.6, 15))
    height = rng.uniform(12, 28) + nodes * rng.uniform(4, 12)  # in radii
    radius, azimuth = 1 / (height + 45), rng.uniform(0, 2 * np.pi)
    lean = model.direction_at_angle(UP, rng.uniform(0, 10))
    path = model.random_path(np.zeros(3), lean, height * radius, radius, rng.uniform(0.02, 0.12))
    main = model.add_tube(path, radius, rng.uniform(0.55, 1.1), flatness=rng.uniform(1, 1.3))
    assert main is not None
    size, first = radius * rng.uniform(19, 46), rng.uniform(0.5, 1.2) / (1 + nodes**0.7)
    simple = LeafForm(rng.uniform(0.28, 0.42), rng.uniform(0.05, 0.3), 0.4, 65, 30)
    for share, length in ((first / 2, size / 3), (first, 0.7 * size)):
        if rng.random() < 3 / nodes - 0.3 * (share < first):  # they are shed in time
            _add_opposite(model, main.at(share), azimuth := azimuth + np.pi / 2, length, simple)
    stalk = rng.uniform(0.45, 1.1) * nodes**0.25
    form = LeafForm(rng.uniform(0.16, 0.38), stalk, rng.uniform(0.3, 0.65), rng.uniform(20, 55), 0)
    form.droop, form.pairs, form.leaflet = rng.uniform(10, 90), 1, 0.9
    joints = [main.at(share) for share in np.linspace(1, first, nodes + 1)[:-1]]
    for joint in joints[-3:] if nodes > 5 else ():  # side shoots
        length = main.length * rng.uniform(0.2, 0.6)
        if rng.random() < 0.4 and (
            shoot := model.add_branch(joint, 35, length, 0.7 * radius, 0.7, 0.1, UP / 2)
        ):
            joints += [shoot.at(1), shoot.at(0.6)]
    has_pods, shed = nodes > 6 and rng.random() < 0.45, pick(rng, [0, 0, 0.1, rng.random()])
    for rank, joint in enumerate(joints):
        azimuth += np.pi + rng.normal(0, 0.8)
        length = size * rng.uniform(0.7, 1.1) * (rng.uniform(0.25, 1) if rank == 0 else 1)
        is_shed = has_pods and rank > 0 and rng.random() < shed
        _add_leaf(model, joint, azimuth, length, form, is_shed)
        for _ in range(rng.integers(0, 5) if has_pods else 0):
            _add_spur(model, joint, rng.uniform(15, 120), rng.uniform(6, 13), rng.uniform(0.7, 1.3))
    _add_buds(model, main.at(1))


def _seedling_stem(model: TubeModel, shoot: float) -> tuple[Tube, int]:
    """A stem that goes on for `shoot` radii above its cotyledons, and the node that bears those."""
    rng = model.rng
    hypocotyl = model.log_uniform(14, 85)
    radius = 1 / (hypocotyl + shoot + 30)
    lean = model.direction_at_angle(UP, rng.uniform(0, 15))
    sag = model.direction_at_angle(UP, 100) * rng.random() ** 5 * 2 * (not model.tidy)
    length, bend = radius * (hypocotyl + shoot), rng.uniform(0.02, 0.15)
    path = model.random_path(np.zeros(3), lean, length, radius / 2, bend, sag)
    main = model.add_tube(path, radius, rng.uniform(0.8, 1.2), flatness=rng.uniform(1, 1.3))
    assert main is not None
    first = main.at(hypocotyl / (hypocotyl + shoot))[1]
    main.radii[first + 1 :] *= rng.uniform(0.7, 1)
    return main, first


def _add_opposite(
    model: TubeModel, joint: Joint, azimuth: float, length: float, form: LeafForm
) -> None:
    for side in (0, np.pi):
        heading = azimuth + side + model.rng.normal(0, 0.15)
        _add_leaf(model, joint, heading, length * model.rng.uniform(0.9, 1.1), form)


def _add_buds(model: TubeModel, joint: Joint) -> None:
    """Leaves that have not yet unfolded."""
    for _ in range(model.rng.integers(1, 3)):
        _add_spur(model, joint, *model.rng.uniform([0, 1.5, 0.5], [30, 5.5, 1]))


def _add_spur(model: TubeModel, joint: Joint, degrees: float, length: float, girth: float) -> None:
    """A short, blunt branch, whose `length` and `girth` are in the parent's radii."""
    radius, swell = joint[0].radii[joint[1]], np.array([0.7, 1, 1, 0.9, 0.6])
    path = arc(joint, model.rng.uniform(0, 6.3), np.full(len(swell), degrees), length * radius)
    flatness = model.rng.uniform(1, 2)
    model.tubes.append(
        Tube(path, girth * radius * swell, flatness=flatness, caps=(None, 1.0), start=joint)
    )


def _add_leaf(
    model: TubeModel,
    joint: Joint,
    azimuth: float,
    length: float,
    form: LeafForm,
    is_shed: bool = False,
) -> None:
    """A petiole, a blade of that `length` at its end, and the form's pairs of leaflets along it."""
    rng, radius, untidy = model.rng, joint[0].radii[joint[1]], not model.tidy
    degrees = form.degrees * rng.uniform(0.75, 1.25) + rng.uniform(-10, 25) * _ALONG[::2]
    path = arc(joint, azimuth, degrees, length * form.stalk * rng.uniform(0.8, 1.2) + radius)
    thickness = min(radius * form.girth * rng.uniform(0.75, 1.25), 0.6 * form.slimness * length)
    petiole = Tube(path, thickness * np.linspace(1.1, 0.8, len(path)), start=joint)
    petiole.flatness = 1 + 1.5 * rng.random() ** 2 * untidy
    petiole.across = np.array([-np.sin(azimuth), np.cos(azimuth), 0])
    model.tubes.append(petiole)
    leaflets = [(1.0, 0.0, length)] + [
        (0.95 - form.leaflet**-2 * 0.1 - 0.25 * pair, side, length * form.leaflet / (1 + pair))
        for pair in range(form.pairs)
        for side in rng.uniform(0.9, 1.7, 2) * [-1, 1]
    ]
    rise = np.degrees(np.arccos(petiole.tangents[-1, 2].clip(-1, 1)))
    for share, sideways, size in () if is_shed else leaflets:
        base, heading = petiole.at(max(share, 0.2)), azimuth + sideways
        size *= rng.uniform(0.75, 1.15) if sideways else 1
        level = rise + (95 - rise) * (rng.uniform(0.6, 1.2) if sideways else rng.random())
        if sideways and untidy and form.lobes:  # a leaflet on a stalk of its own
            path = arc(base, heading, np.full(3, level), thickness + size * rng.uniform(0, 0.3), UP)
            model.tubes.append(Tube(path, np.full(3, 0.6 * thickness), start=base))
            base = model.tubes[-1].at(1)
        angles = level + (rise - level) * np.exp(-8 * _ALONG) * (not sideways)
        angles += (form.droop * rng.uniform(0.5, 1.3) + rng.normal(0, 12)) * _ALONG
        blade = add_blade(model, base, heading, np.minimum(angles, 178), size, axis=UP)
        widths = outline(_ALONG, rng.uniform(0.38, 0.64), rng.uniform(0.45, 0.95))
        widths *= 1 - form.lobes * np.sin(_ALONG * rng.uniform(5, 13) + rng.uniform(0, 3)) ** 4
        blade.radii = np.maximum(size * form.slimness * widths, thickness * (1 - _ALONG))
        cupping = 0.45 + 0.5 * untidy * (size < 8 * radius)  # young blades are still folded
        blade.curl = rng.normal([0.2, -0.1], cupping)
        blade.fold, blade.twist = rng.normal(0.1, 0.2), rng.normal(0, 0.35)
        blade.across = np.array([-np.sin(heading), np.cos(heading), rng.normal(0, 0.25)])
        blade.roughness = 0.3 * rng.random() ** 2 * untidy
