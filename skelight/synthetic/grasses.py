"""Grasses such as maize, sorghum and wheat, divided into organs as people label their scans.

The stalk, with the sheaths around it, ends where the whorl begins to flare or its last leaves
part. An ear or a tassel is an organ beside the stalk, like a leaf.
"""

import numpy as np

from skelight.core.labels import Label
from skelight.synthetic.blades import add_blade, arc, outline
from skelight.synthetic.choices import pick
from skelight.synthetic.tubes import UP, Joint, Tube, TubeModel

_ALONG = np.linspace(0, 1, 29)  # the positions along a blade, as shares of its length


def grass(model: TubeModel) -> None:
    """A stalk with blades in two ranks, of which the top ones rise from a whorl."""
    rng, tidy = model.rng, model.tidy
    count = int(model.log_uniform(2.3, 8 if tidy else 16))
    is_mature = count > 9 and rng.random() < 0.7
    # The stalk's and the longest blade's lengths, in the stalk's radii.
    if is_mature:
        height, length = rng.uniform(60, 150), rng.uniform(32, 80)
    elif count > 5:
        height, length = model.log_uniform(13, 45), model.log_uniform(26, 70)
    else:
        height = model.log_uniform(11, 70)
        length = np.clip(height * model.log_uniform(1, 4.5), 18, 170)
    radius = 1 / (height + 0.7 * length * (not is_mature))
    height, length = height * radius, length * radius
    half_width = min(radius * rng.uniform(1.7, 5), 0.14 * length)
    model.style |= {"flatness": 1 + 1.4 * rng.random() ** 2, "caps": (pick(rng, [None, 0.0]), None)}
    lean = model.direction_at_angle(UP, rng.uniform(0, 8 if count > 5 else 25))
    path = model.random_path(np.zeros(3), lean, height, radius / 2, rng.uniform(0, 0.4 / count))
    taper = rng.uniform(0.35, 0.8) if is_mature else rng.uniform(0.8, 1.25)
    main = model.add_tube(path, radius, taper)
    assert main is not None
    stalks: list[Tube | None] = [main]
    if not tidy and count < 6 and radius < 0.012 and rng.random() < 0.15:
        for _ in range(rng.integers(1, 4)):  # tillers
            angle, tall = rng.uniform(15, 45), height * rng.uniform(0.5, 1)
            stalks.append(model.add_branch(main.at(0.05), angle, tall, radius, 0.9, 0.1, UP))
    in_whorl = int(np.clip(count * rng.uniform(0.25, 0.6) + 0.5, 1, min(count - 1, 5)))
    for stalk in filter(None, stalks):
        _add_blades(model, stalk, count, length, half_width, in_whorl * (not (tidy or is_mature)))
    if is_mature and rng.random() < 0.75:
        _add_tassel(model, main, length)
        for share in rng.uniform(0.3, 0.6, rng.integers(0, 3)):
            _add_ear(model, main.at(share))


def _add_blades(
    model: TubeModel, stalk: Tube, count: int, length: float, half_width: float, in_whorl: int
) -> None:
    """Blades from the oldest up. The last `in_whorl` start at the stalk's top, as a funnel."""
    rng, untidy = model.rng, not model.tidy
    top = 1 - min(2.5 * rng.random() ** 2 * stalk.radii[-1] / stalk.length, 0.2) * (in_whorl > 0)
    collars = np.linspace(top, rng.uniform(0.25, 1.2) / count**0.5, count - in_whorl)[::-1]
    if len(collars) == 1 and rng.random() < 0.3 * count - 0.2:
        collars[0] = rng.uniform(0.5, 0.9)
    collars[:-1] += rng.normal(0, 0.15 / count, len(collars) - 1)
    collars = np.append(collars.clip(0.03, 1), np.ones(in_whorl))
    for share in collars[: count - in_whorl - 1] if untidy else ():  # each sheath ends there
        stalk.radii[stalk.at(share)[1] + 1 :] *= 1 - rng.uniform(0, 0.5) / count
    azimuth, scatter = rng.uniform(0, 2 * np.pi), rng.uniform(0.1, 0.8)
    spread, droop = rng.uniform(10, 55), rng.uniform(5, 170 if in_whorl or not untidy else 110)
    peeling, ruffles = rng.uniform(0.01, 0.15), 0.45 * rng.random() ** 2 * untidy
    widest = rng.uniform(0.35, 0.75 if count < 6 else 0.55)
    flare = rng.uniform(3, 11) if in_whorl > 1 else rng.uniform(0, 4)  # degrees
    funnel_length = min(stalk.radii[-1] * rng.uniform(3, 14), 0.3 * length)
    funnel_length *= rng.random() ** 2 if count < 5 else 1
    if in_whorl > 1 and rng.random() < 0.8:
        end = stalk.path[-1] + funnel_length * stalk.tangents[-1]
        radii = 0.7 * (stalk.radii[-1] + np.radians(flare) * np.array([0, funnel_length]))
        model.hollows.append(Tube(np.array([stalk.path[-1], end]), radii))
    for rank, collar in enumerate(collars):
        azimuth += np.pi + rng.normal(0, scatter)
        age, depth = 1 - rank / (count - 1), max(rank + 1 + in_whorl - count, 0)  # in the whorl
        size = min(rng.uniform(0.2, 0.55) + 2 * rank / max(count, 4), 1) * rng.uniform(0.8, 1.1)
        is_youngest = depth > 0 and rank == count - 1
        if is_youngest:
            size *= rng.uniform(0.3 if count > 2 else 0.6, 1)
        elif count > 9 and not in_whorl:  # a mature plant's blades shorten towards its top
            size *= min(0.45 + 1.5 * age, 1)
        elif count == 2:
            size = rng.uniform(0.4, 1)
        joint = stalk.at(collar)
        radius = stalk.radii[joint[1]] * (1.05 - 0.07 * depth if depth else 0.9)
        width = half_width * size**0.5 * rng.uniform(0.8, 1.15)
        if rank == 0 and count < 6:  # a seedling's first leaf is oval
            width = max(width, length * size * rng.uniform(0.04, 0.2))
        # The share of the blade that is still rolled around the axis.
        rolled = funnel_length / (length * size) * depth**0.8 * rng.uniform(0.5, 1.2)
        rolled = min(rolled + 0.4 * rng.random() ** 2 * is_youngest, 0.7)
        slope = flare * (1 - max(depth - 1, 0) / in_whorl) if depth else rng.uniform(1, 8)
        free = (_ALONG - rolled).clip(0)
        angle = spread * rng.uniform(0.6, 1.3) * (0.7 + age / 2) * rng.random() ** (depth / 3)
        bend = droop * size**0.7 * rng.uniform(0.4, 1.3) / (1 + depth * rng.random() ** 2)
        bend *= rng.random() ** 2 if is_youngest else 1
        angles = slope + angle * (1 - np.exp(-free / peeling)) + bend * free ** rng.uniform(0.9, 2)
        if untidy and rng.random() < (0.2 if rank < count / 5 - 1 else 0.03):  # dry, or kinked
            angles[rng.integers(2 if rank < 2 else 10, 20) :] = rng.uniform(130, 178)
        blade = add_blade(model, joint, azimuth, np.minimum(angles, 178), length * size, radius)
        funnel = radius + np.radians(slope) * length * size * _ALONG
        wrap = rng.uniform(2.7, 3.2) if in_whorl == depth == 1 else rng.uniform(1.7, 2.7)
        wrap = wrap if depth else min(rng.uniform(0.8, 2), 1.3 * width / radius)
        clasp = wrap * np.minimum(funnel, max(radius, width / 2)) * np.exp(-3 * free)
        widths = width * outline(_ALONG, widest + rng.normal(0, 0.04), rng.uniform(0.5, 1.1))
        blade.radii = np.maximum(widths, clasp) * np.minimum(6 * (1.01 - _ALONG), 1)
        flat = rng.uniform(-0.4, 0.8) + untidy * rng.random() ** 3 * (1 + 1.5 * is_youngest)
        furled = np.exp(-free / rng.uniform(0.03, 0.12 + 0.2 * bool(depth)))
        blade.curl = flat + furled * (np.minimum(blade.radii / funnel, np.pi) - flat)
        blade.fold = rng.uniform(-0.1, 0.6) * (depth == 0)
        blade.twist = rng.normal(0, 1 if untidy else 0.3)
        blade.roughness = ruffles / (1 + depth / 2)


def _add_tassel(model: TubeModel, stalk: Tube, length: float) -> None:
    """A spike above the flag leaf, with thin arms. They count as one organ."""
    rng, along = model.rng, np.linspace(0, 1, 9)
    radii = np.full(len(along), stalk.radii[-1] * rng.uniform(0.4, 0.9))
    path = arc(stalk.at(1), rng.uniform(0, 6.3), 10 * along, length * rng.uniform(0.3, 0.7))
    spike = Tube(path, np.pi * radii, Label.LEAF, curl=(np.pi, np.pi))  # a blade, rolled shut
    model.tubes.append(spike)
    for share in rng.uniform(0.2, 0.6, rng.integers(2, 9)):
        degrees = rng.uniform(15, 60) + rng.uniform(0, 50) * along
        path = arc(spike.at(share), rng.uniform(0, 6.3), degrees, spike.length / 2)
        model.tubes.append(Tube(path, 2 * radii, Label.LEAF, curl=spike.curl, part_of=spike))


def _add_ear(model: TubeModel, joint: Joint) -> None:
    """A spindle in its husk, which is a blade that is rolled shut."""
    rng, radius = model.rng, joint[0].radii[joint[1]]
    degrees, length = np.full(len(_ALONG), rng.uniform(8, 30)), radius * rng.uniform(12, 24)
    ear = add_blade(model, joint, rng.uniform(0, 6.3), degrees, length, 2 * radius)
    ear.radii = np.pi * radius * rng.uniform(1, 2.2) * (0.2 + 0.8 * outline(_ALONG, 0.45, 0.6))
    ear.curl = (np.pi, np.pi)


def growing_maize(model: TubeModel, day: float) -> None:
    """A maize seedling on that day, in metres. It has three leaves, and one more every third day.

    Models whose generators have the same seed give the same plant.
    """
    count, radius = 3 + int(day // 3), 0.004 + 0.0003 * day
    collars = 0.035 * (1 + 0.02 * day) * (1 + np.arange(count))
    path = np.outer(np.linspace(0, collars[-1], 6 * count + 1), UP)
    stalk = model.add_tube(path, radius, 0.85, flatness=1.1, roughness=0.0, caps=(None, None))
    assert stalk is not None
    for rank in range(count):
        age = day - 3 * (rank - 2)
        length = (0.1 + 0.05 * rank) * (1 - 0.6 * np.exp(-age / 4))
        azimuth = np.pi * rank + model.rng.normal(0, 0.35)
        angles = min(12 + 4 * age, 45) + min(25 + 8 * age, 90) * _ALONG**1.5
        blade = add_blade(model, (stalk, 6 * (rank + 1)), azimuth, angles, length, 0.9 * radius)
        widths = 0.07 * length * outline(_ALONG, 0.44, 0.8)
        blade.radii = np.maximum(widths, 1.2 * radius * (1 - _ALONG) ** 2)
        blade.curl = 0.4 + np.exp(-10 * _ALONG)
