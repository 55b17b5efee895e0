"""Clothes, shoes, hair and the simplified bodies of modelled characters."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from skelight.bodies.armature import ARMS, LEGS
from skelight.geometry.vectors import unit
from skelight.synthetic.choices import pick
from skelight.synthetic.people.attachments import AROUND, CIRCLE, DOWN, FACES, add_blob
from skelight.synthetic.people.body_bank import BONES, HEAD, limbs_of
from skelight.synthetic.people.person import NO_LIMB, Person, SkinnedMesh

_PADDED = [0, 1, 3, 7, 8, 11, 12, 14, 15, 18, 19]  # the bones that may carry pads or pouches
_CHEST = BONES.index("Spine2")


def simplify(rng: Generator, person: Person) -> None:
    """Reshape a body towards round or square tubes, as modelled characters and puppets have."""
    bank, skin = person.bank, person.meshes[0]
    vertices = skin.vertices + min(rng.uniform(0, 1.6), 1) * (person.smoothed - skin.vertices)
    axis, radial = _from_axis(person, vertices)
    squareness = pick(rng, [2, 2, 3, 6])
    radii = np.linalg.norm(radial, squareness, axis=1) + 1e-4
    mean = (radii @ bank.weights) / bank.weights.sum(axis=0)
    for limb in (ARMS[:, 1:3], LEGS[:, :2]):
        mean[limb] += rng.random() * (mean[limb].mean() - mean[limb])
    strength = rng.uniform(0, 1, 3)[(bank.limbs + 1) // 2] * np.where(
        bank.limb_positions < 2, 1, 0.7
    )
    factors = (bank.weights @ mean / radii) ** strength
    if rng.random() < 0.3:
        factors *= 1 - rng.uniform(0.2, 0.8) * (1 - bank.weights.max(axis=1))
    vertices = axis + radial * factors[:, None]
    if rng.random() < 0.5:  # a head that is a ball or a box
        share = bank.weights[:, HEAD, None]
        middle = vertices[share[:, 0] > 0.9].mean(axis=0) * [0, 1, 0.7]
        outward = vertices - middle
        sizes = np.linalg.norm(outward, pick(rng, [2, 3, 8]), axis=1, keepdims=True)
        rounded = middle + outward * (sizes[share > 0.9].mean() / sizes) * rng.uniform(
            0.85, 1.15, 3
        )
        vertices += share * min(rng.uniform(0.4, 1.5), 1) * (rounded - vertices)
    skin.vertices = person.smoothed = vertices.astype(np.float32)


def dress(rng: Generator, person: Person, street_clothes: bool = False) -> None:
    """Add random clothes, shoes, hair and accessories; `street_clothes` are jacket and trousers."""
    bank, skin, size = person.bank, person.meshes[0], person.height
    limb_positions, kind = bank.limb_positions, (bank.limbs + 1) // 2
    trunk, arms, legs = kind == 0, kind == 1, kind == 2
    hem = rng.uniform(-0.45, 0.1 if street_clothes else 0.6)
    top = (trunk & (limb_positions >= hem) & (limb_positions < 4.3)) | (
        legs & (limb_positions < -hem)
    )
    top |= arms & (limb_positions < rng.choice([0, 0.6, 1.4, 1.95, 2.05][3 * street_clothes :]))
    cuff = rng.choice([0.4, 0.95, 1.9, 2.1][2 * street_clothes :])
    bottom = (trunk & (limb_positions < 1)) | (legs & (limb_positions < cuff))
    shoes = legs & (limb_positions > pick(rng, [2.0, 1.9, 1.3]))
    head = skin.vertices - (person.heads[HEAD] + person.tails[HEAD]) / 2
    hair = trunk & (limb_positions > 4.8) & (head[:, 1] - head[:, 2] > rng.uniform(-0.04, 0) * size)
    thickness, covered = (
        np.zeros(len(limb_positions), np.float32),
        np.zeros(len(limb_positions), bool),
    )
    for region, probability, usual in (
        (bottom, 0.9, 0.006),
        (top, 0.9, 0.008),
        (shoes, 0.8, 0.006),
        (hair, 0.8, 0.009),
    ):
        if rng.random() < probability or street_clothes:
            thickness[region] = size * usual * min(rng.exponential() + 0.7 * street_clothes, 3.5)
            covered |= region
    waves = rng.normal(0, rng.uniform(15, 90) / size, (3, 4)).astype(np.float32)
    folds = np.sin(skin.vertices @ waves).mean(axis=1)
    bulges = np.einsum("vi,vi->v", skin.vertices - person.smoothed, bank.normals).clip(0)
    lift = rng.uniform(0.7, 1) * bulges + thickness * (1 + rng.uniform(0, 1.8) * folds)
    cloth = person.smoothed + bank.normals * lift[:, None]

    axis, radial = _from_axis(person, cloth)
    widths = np.sqrt(np.einsum("vi,vi->v", radial, radial)) + 1e-4
    loose = (
        size
        * rng.uniform([0.06, 0.018, 0.028], [0.095, 0.04, 0.055])
        * (rng.random(3) < 0.55 + 0.3 * street_clothes)
    )
    hanging = (top | bottom) & ~shoes & (limb_positions < np.where(trunk, 3, 2.1))
    cloth = axis + radial * np.maximum(loose[kind] * hanging / widths, 1)[:, None]
    outer = np.where(covered[:, None], cloth, skin.vertices).astype(np.float32)
    if rng.random() < 0.15:  # a model that keeps its body under its clothes
        person.meshes.append(replace(skin, faces=skin.faces[covered[skin.faces[:, 0]]]))
    skin.vertices = outer
    if street_clothes:
        return
    if rng.random() < 0.2:
        _add_skirt(rng, person)
    _add_accessories(rng, person)


def _from_axis(person: Person, vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    axis = person.bank.anchors @ np.vstack([person.heads, person.tails])
    return axis, vertices - axis


def _add_skirt(rng: Generator, person: Person) -> None:
    """A skirt, a gown or the tails of a coat, which the legs carry along."""
    skin, hip, ankle = person.meshes[0], person.heads[LEGS[0, 0]], person.heads[LEGS[0, 2]]
    waist, leg = person.heads[1, 1], hip[1] - ankle[1]
    hem = hip[1] - leg * rng.uniform(0.2, 1.0)
    is_level = np.abs(skin.vertices[:, 1] - hip[1]) < 0.06 * leg
    pelvis = skin.vertices[is_level & ((skin.limbs == 0) | (skin.limbs >= 3))]
    low, high = pelvis.min(axis=0), pelvis.max(axis=0)
    heights = waist + DOWN * (hem - waist)
    drop = (hip[1] - heights) / leg
    flare = 1.03 + np.where(drop < 0, 1.3, rng.uniform(0.1, 0.9)) * drop
    flare *= 1 + rng.uniform(0, 0.12) * drop * np.sin(rng.integers(4, 10) * AROUND)
    vertices = (low + high) / 2 + CIRCLE * (high - low) / 2 * flare[:, None]
    vertices[:, 1] = heights
    carried = (3 * drop + 0.3).clip(0, 1) * rng.uniform(0.6, 1)
    left = (0.5 + rng.uniform(0.6, 1.5) * CIRCLE[:, 0]).clip(0, 1)
    shin = (5 * (drop - 0.45)).clip(0, 1) * rng.uniform(0.4, 1)
    weights = np.zeros((len(vertices), len(BONES)), np.float32)
    weights[:, 0] = 1 - carried
    for bones, side in zip(LEGS, (left, 1 - left), strict=True):
        weights[:, bones[0]], weights[:, bones[1]] = carried * side * [1 - shin, shin]
    if rng.random() < 0.6:  # what it hides is not modelled
        corner = skin.faces[:, 0]
        under = (skin.limbs[corner] >= 3) & (skin.vertices[corner, 1] > hem + 0.08 * leg)
        skin.faces = skin.faces[~under]
    person.meshes.append(
        SkinnedMesh(vertices.astype(np.float32), FACES, weights, limbs_of(weights))
    )


def _add_accessories(rng: Generator, person: Person) -> None:
    add = partial(add_blob, person)
    size, middle = person.height, (person.heads[HEAD] + person.tails[HEAD]) / 2
    skull = np.linalg.norm(person.tails[HEAD] - middle)
    if rng.random() < 0.25:  # long hair, whose ends lie on the back
        radii = skull * rng.uniform([0.3, 1.1, 0.3], [1.15, 2.4, 0.8])
        hair = add(
            HEAD, middle + [0, 0.8 * skull - radii[1], -0.5 * skull - 0.15 * radii[1]], radii
        )
        hair.weights[:, _CHEST] = (1.6 * DOWN - 0.5).clip(0, 1)
        hair.weights[:, HEAD] -= hair.weights[:, _CHEST]
    if rng.random() < 0.12:  # a bun, or what is modelled inside a head
        position = middle + skull * rng.uniform([0, -0.6, -1.1], [0, 1, 0.4])
        add(HEAD, position, skull * rng.uniform(0.3, 0.6, 3))
    if rng.random() < 0.1:  # a hat and its brim
        crown = skull * rng.uniform([0.8, 0.4, 0.9], [1.1, 1, 1.2])
        add(HEAD, middle + [0, 0.7 * skull, 0], crown, 0.7)
        position = middle + skull * rng.uniform([0, 0.4, 0], [0, 0.6, 0.5])
        add(HEAD, position, skull * rng.uniform([0.8, 0.03, 1.2], [2, 0.1, 2]))
    if rng.random() < 0.07:  # a rucksack
        radii = size * rng.uniform([0.06, 0.08, 0.03], [0.11, 0.16, 0.07])
        add(_CHEST, person.heads[_CHEST] - [0, 0, 0.04 * size + radii[2]], radii, 0.5)
    for bone in rng.choice(_PADDED, rng.poisson(0.5)).tolist():
        along = person.heads[bone] + rng.random() * (person.tails[bone] - person.heads[bone])
        aside = unit(rng.normal(size=3)) * size * (0.075 if bone < 4 else 0.025)
        add(bone, along + aside, size * rng.uniform(0.015, 0.045, 3), rng.uniform(0.4, 1))
    if rng.random() < 0.06:  # something in a hand
        hand, radii = int(rng.choice(ARMS[:, 3])), size * rng.uniform(0.008, 0.05, 3)
        radii[rng.integers(3)] *= rng.uniform(1, 6)
        held = add(hand, person.tails[hand] + radii * rng.uniform(-0.8, 0.8, 3), radii, 0.6)
        held.limbs[:] = NO_LIMB


def add_bag(rng: Generator, person: Person) -> None:
    """A bag at the hip, before the belly or on the back, or one that hangs from a hand."""
    size = person.height
    radii = size * rng.uniform([0.02, 0.04, 0.05], [0.05, 0.11, 0.12])
    if rng.random() < 0.4:
        hand = int(rng.choice(ARMS[:, 3]))
        onwards = unit(person.tails[hand] - person.heads[hand])
        bag = add_blob(person, hand, person.tails[hand] + radii.max() * onwards, radii, 0.5)
        bag.limbs[:] = NO_LIMB
        return
    heading = rng.uniform(-np.pi, np.pi)
    outwards = np.array([0.11 * np.sin(heading), rng.uniform(-0.04, 0.1), 0.08 * np.cos(heading)])
    radii = radii if abs(np.sin(heading)) > 0.7 else radii[::-1]
    add_blob(person, 0, person.heads[0] + size * outwards * 1.2, radii, 0.5)
