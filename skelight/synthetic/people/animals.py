"""Four-legged animals, bent out of people, so that a horse is not taken for someone crawling."""

import numpy as np

from skelight.bodies import armature
from skelight.bodies.armature import ARMS, LEGS
from skelight.bodies.rotations import from_vectors
from skelight.synthetic.people.body_bank import HEAD, BodyBank
from skelight.synthetic.people.outfits import simplify
from skelight.synthetic.people.person import Person, Posed


def animal(rng: np.random.Generator, bank: BodyBank) -> Posed:
    """With a deep, narrow trunk, a long neck, a muzzle, and straight legs under it."""
    person = Person(bank, int(rng.integers(len(bank.heads))))
    simplify(rng, person)
    person.reproportion(rng, cartoon=False)
    scales = np.ones((len(person.stretches), 3))
    scales[:4] = rng.uniform([0.7, 1, 1.2], [1.3, 1.6, 2.3])
    scales[4] = rng.uniform([1, 2, 1.4], [1.7, 7, 2.4])
    scales[HEAD] = rng.uniform([0.7, 0.6, 1.3], [1.2, 1, 2.2])
    scales[ARMS[:, 1:3]], scales[LEGS] = rng.uniform(0.9, 1.3), rng.uniform(0.65, 0.95)
    scales[LEGS[:, 2:], 2] *= rng.uniform(0.4, 1)
    person.stretches = person.stretches * scales[:, :, None]
    angles = rng.normal(0, 0.1, (len(armature.BONES), 3))
    angles[4, 0], angles[HEAD, 0] = rng.uniform([-1, -0.7], [0.2, 0.3])
    angles[ARMS[:, 1], 1] += [-1.6, 1.6] + rng.normal(0, 0.2, 2)
    angles[LEGS[:, :3], 0] += rng.normal([-1.7, 0.5, 0.5], 0.25, (2, 3))
    return person.posed(from_vectors(angles), np.full(2, 1.3))
