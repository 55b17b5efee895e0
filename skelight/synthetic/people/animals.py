"""Animals, bent out of people, so that a cat is not taken for someone who crawls."""

import numpy as np
from numpy.random import Generator

from skelight.bodies import armature
from skelight.bodies.armature import ARMS, LEGS, TRUNK
from skelight.bodies.rotations import as_rotation, from_vectors
from skelight.geometry.vectors import unit
from skelight.synthetic.people.attachments import RINGS, add_blob, add_tube
from skelight.synthetic.people.body_bank import HEAD, BodyBank
from skelight.synthetic.people.outfits import simplify
from skelight.synthetic.people.person import Person, Posed

_NECK = HEAD - 1


def animal(rng: Generator, bank: BodyBank) -> Posed:
    """A quadruped from a cat to a horse, or a dinosaur on two legs. Its spine runs along Y."""
    person = Person(bank, int(rng.integers(len(bank.heads))))
    simplify(rng, person)
    person.reproportion(rng, cartoon=False)
    is_biped = rng.random() < 0.2
    if is_biped or rng.random() < 0.85:
        _add_tail(rng, person, is_thick=is_biped)
    _add_muzzle_and_ears(rng, person)
    scales = np.ones((len(person.stretches), 3))
    scales[:4] = rng.uniform([0.6, 1, 1.1], [1.5 if is_biped else 1.15, 1.8, 2.3])
    scales[_NECK] = rng.uniform([1.2, 1, 1.4], [2, rng.choice([2.5, 7]), 2.6])
    scales[HEAD] = rng.uniform([0.7, 0.6, 1], [1.3, 1.1, 1.8]) * rng.choice([1, 1, 1.4])
    size = rng.uniform(0.55, 1.1)
    scales[ARMS[:, 1:3]] = size * rng.uniform(0.9, 1.3)
    scales[LEGS] = size * rng.uniform(0.65, 0.95) * (1 + is_biped * rng.uniform([0.4, 0, 0.4], 1))
    scales[LEGS[:, 2:], 2] *= rng.uniform(0.4, 1.3)
    scales[ARMS[:, 3]] *= rng.uniform(0.5, 1.1)
    scales[len(armature.BONES) :] *= rng.uniform(0.4, 1)
    axes, limbs = unit(person.tails - person.heads), np.append(ARMS[:, 1:3], LEGS[:, :3])
    across = np.eye(3) - axes[limbs, :, None] * axes[limbs, None]
    person.stretches[limbs] @= np.eye(3) + across * rng.uniform(0, 1.3)
    person.stretches = person.stretches * scales[:, :, None]
    return person.posed(from_vectors(_angles(rng, is_biped)), np.full(2, 1.3))


def _angles(rng: Generator, is_biped: bool) -> np.ndarray:
    """(22, 3) rotation vectors of an animal that stands, walks, leaps, sits or lies."""
    vigour = rng.choice([0.1, 0.25, 0.5])
    angles = rng.normal(0, 0.08, (len(armature.BONES), 3))
    angles[TRUNK[1:4]] += rng.normal(0, vigour / 2, 3)
    bend = rng.uniform(0.1, 0.6) if is_biped else rng.uniform(0.7, 1.1)
    angles[_NECK, 0], angles[HEAD, 0] = bend * rng.uniform([-1, -0.8], [0.1, 0.2])
    angles[ARMS[:, 1], 1] += np.array([-1.6, 1.6]) * (rng.random() if is_biped else 1)
    crouch = rng.uniform(0, 1) ** 2
    legs = np.array([-1.6 * bend, 0.5, 0.5]) + crouch * np.array([-0.9, 1.7, -0.8])
    angles[LEGS[:, :3], 0] += rng.normal(legs, vigour, (2, 3))
    rotations = from_vectors(np.outer(rng.normal(crouch / 2, vigour + 0.1, 2), [1, 0, 0]))
    arms = rotations @ from_vectors(angles[ARMS[:, 1]])  # the forelegs swing fore and aft
    angles[ARMS[:, 1]] = as_rotation(arms).as_rotvec()
    angles[ARMS[:, 2], 2] += np.array([1, -1]) * np.abs(rng.normal(0, 1.5 * vigour, 2))
    return angles


def _add_tail(rng: Generator, person: Person, is_thick: bool) -> None:
    """A thin whip, a fox's brush, or a cone as thick as the trunk."""
    along = np.linspace(0, 1, RINGS)
    lift = rng.uniform(0.2, 1.4) if is_thick else rng.uniform(-1.2, 1.4)
    pitch, yaw = lift + rng.normal(0, 0.8) * along, rng.normal(0, 0.6) * along
    steps = np.column_stack([np.sin(yaw), -np.cos(pitch), -np.sin(pitch)])
    length = person.height * rng.uniform(0.35 if is_thick else 0.12, 1.1 if is_thick else 0.5)
    path = person.heads[0] - [0, 0.02 * person.height, 0.03 * person.height]
    path = path + length * (steps.cumsum(axis=0) - steps[0]) / RINGS
    brush = rng.choice([0, 0, 0.04]) * np.sin(np.pi * along)
    radii = rng.uniform(0.05, 0.12) * (1 - along) if is_thick else rng.uniform(0.008, 0.02) + brush
    add_tube(person, 0, path, person.height * radii)


def _add_muzzle_and_ears(rng: Generator, person: Person) -> None:
    middle = (person.heads[HEAD] + person.tails[HEAD]) / 2
    skull = np.linalg.norm(person.tails[HEAD] - middle)
    muzzle = skull * rng.uniform([0.3, 0.3, 0.4], [0.6, 0.6, 1.3])
    add_blob(person, HEAD, middle + skull * np.array([0, -0.4, 0.9]), muzzle)
    position, ear = skull * rng.uniform(
        [[0.4, 0.5, -0.3], [0.2, 0.3, 0.08]], [[0.8, 1.1, 0.2], [0.4, 0.8, 0.2]]
    )
    for side in (1, -1) if rng.random() < 0.8 else ():
        add_blob(person, HEAD, middle + position * [side, 1, 1], ear, 1.5)
