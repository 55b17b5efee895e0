"""Chairs, tables and walls around a posed person, built of boxes. Y is up, and people face +Z."""

from dataclasses import replace
from itertools import product

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from skelight.bodies import joints as tree
from skelight.bodies.rotations import from_vectors
from skelight.synthetic.people.person import NO_LIMB, Posed

_CORNERS = np.array(list(product([0, 1], repeat=3)))
_QUADS = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)
_TRIANGLES = np.vstack([_QUADS[:, :3], _QUADS[:, [0, 2, 3]]])

type Box = tuple[ArrayLike, ArrayLike]  # two opposite corners


def on_a_seat(rng: Generator, posed: Posed, height: float) -> Posed:
    """Put a stool, a chair or an armchair under someone who sits, and perhaps add a desk."""
    hips, body = posed.joints[tree.HIPS].mean(axis=0), posed.vertices[posed.limbs != NO_LIMB]
    is_over_the_seat = np.linalg.norm((body - hips)[:, [0, 2]], axis=1) < 0.09 * height
    seat = np.min(body[is_over_the_seat, 1], initial=hips[1]) + 0.012 * height * rng.random()
    back = posed.vertices[posed.limbs == 0, 2].min() + height * rng.uniform(-0.04, 0.008)
    floor = min(body[:, 1].min(), seat - 0.1 * height)
    corners = _corners(_chair(rng, height, seat - floor)) + [hips[0], floor, back]
    if rng.random() < 0.15:
        desk = _corners(_table(rng, height, seat - floor + height * rng.uniform(0.13, 0.2)))
        corners = np.vstack([corners, desk + [hips[0], floor, hips[2] + 0.14 * height]])
    return _with_boxes(posed, corners)


def beside_furniture(rng: Generator, posed: Posed, height: float) -> Posed:
    """Stand a chair, a table, a crate, a pole or a wall against a person, or near them."""
    floor, hand = posed.vertices[:, 1].min(), posed.joints[rng.choice(tree.HANDS)]
    top = max(hand[1] - floor - 0.02 * height, 0.1 * height)
    kind = rng.choice(5, p=[0.35, 0.2, 0.15, 0.1, 0.2])
    boxes: list[Box]
    if kind == 0:
        boxes = _chair(rng, height, height * rng.uniform(0.22, 0.3))
    elif kind == 1:
        boxes = _table(rng, height, rng.choice([top, height * rng.uniform(0.3, 0.5)]))
    else:
        least, most = [
            ([0.1, 0.1, 0.1], [0.4, 0.55, 0.3]),
            ([0.01, 0.5, 0.01], [0.05, 1.1, 0.05]),
            ([0.25, 0.6, 0], [0.6, 1.1, 0]),
        ][kind - 2]
        boxes = [([0, 0, 0], list(height * rng.uniform(least, most)))]
    spin = 0 if kind == 4 else rng.uniform(-np.pi, np.pi)
    corners = _corners(boxes) @ from_vectors(np.array([0, spin, 0]))
    corners[:, 0] += rng.normal(0, 0.05 * height) - corners[:, 0].mean()
    # In `towards`, the furniture lies along +Z from the person.
    heading = rng.normal(np.pi, 0.5) if kind == 4 else rng.uniform(-np.pi, np.pi)
    towards = from_vectors(np.array([0, heading, 0]))
    body = posed.vertices @ towards
    is_level = body[:, 1] < floor + corners[:, 1].max() + 0.01 * height
    gap = height * rng.uniform(-0.03 * (kind < 4), rng.choice([0.01, 0.12]))
    shift = [body[is_level, 0].mean(), floor, body[is_level, 2].max() + gap - corners[:, 2].min()]
    return _with_boxes(posed, (corners + shift) @ towards.T)


def _chair(rng: Generator, height: float, seat: float) -> list[Box]:
    """It stands on Y = 0, with its back at Z = 0."""
    half, depth = height * rng.uniform([0.11, 0.2], [0.18, 0.3])
    thick = height * (rng.uniform(0.04, 0.09) if rng.random() < 0.2 else rng.uniform(0.008, 0.03))
    boxes = _on_legs(rng, half, depth, seat, thick, height)
    if rng.random() < 0.85:
        top = seat + height * rng.uniform(0.18, 0.4)
        start = float(rng.choice([seat, rng.uniform(seat, top - 0.04 * height)]))
        slats = np.linspace(start, top, 2 * rng.choice([1, 1, 2, 3, 4])).reshape(-1, 2)
        boxes += [([-half, low, -thick], [half, high, 0]) for low, high in slats]
        boxes += [([x, seat, -thick], [0.85 * x, top, 0]) for x in (-half, half)]
    if rng.random() < 0.35:
        rest = seat + height * rng.uniform(0.09, 0.15)
        start = float(rng.choice([seat, rest - thick]))
        boxes += [([s * half, start, 0], [s * (half + thick), rest, 0.9 * depth]) for s in (1, -1)]
    return boxes


def _table(rng: Generator, height: float, top: float) -> list[Box]:
    half, depth, thick = height * rng.uniform([0.12, 0.15, 0.01], [0.3, 0.35, 0.03])
    return _on_legs(rng, half, depth, top, thick, height)


def _on_legs(
    rng: Generator, half: float, depth: float, top: float, thick: float, height: float
) -> list[Box]:
    """A board on four legs, on one column, or on a solid block."""
    boxes: list[Box] = [([-half, top - thick, 0], [half, top, depth])]
    leg, style = height * rng.uniform(0.01, 0.03), rng.random()
    if style < 0.15:
        return [([-half, 0, 0], [half, top, depth])]
    if style < 0.3:
        return [*boxes, ([-leg, 0, depth / 2 - leg], [leg, top, depth / 2 + leg])]
    if style < 0.55:  # rungs
        rung = top * rng.uniform(0.15, 0.6)
        boxes += [([x, rung, 0], [x + leg, rung + leg, depth]) for x in (-half, half - leg)]
    feet = product((-half, half - leg), (0, depth - leg))
    return boxes + [([x, 0, z], [x + leg, top - thick, z + leg]) for x, z in feet]


def _corners(boxes: list[Box]) -> np.ndarray:
    """(8 B, 3)."""
    first, second = np.array(boxes, float).transpose(1, 0, 2)[:, :, None]
    return (first + _CORNERS * (second - first)).reshape(-1, 3)


def _with_boxes(posed: Posed, corners: np.ndarray) -> Posed:
    starts = len(posed.vertices) + np.arange(0, len(corners), len(_CORNERS))
    return replace(
        posed,
        vertices=np.vstack([posed.vertices, corners], dtype=posed.vertices.dtype),
        faces=np.vstack([posed.faces, *(_TRIANGLES + starts[:, None, None])]),
        limbs=np.append(posed.limbs, np.full(len(corners), NO_LIMB)),
        rest=np.vstack([posed.rest, corners]),
    )
