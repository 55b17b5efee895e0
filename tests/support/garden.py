"""Two plants and a person whose skeletons are written by hand, with faults for edits to mend."""

from itertools import pairwise

import numpy as np

from skelight import Skeleton
from skelight.bodies import joints as tree
from skelight.bodies import parts
from skelight.core.body import Body
from skelight.core.labels import Label
from skelight.core.leaves import Leaves
from skelight.core.survey import Survey
from skelight.measurements.blades import fit_blade
from skelight.measurements.canopy import canopies_of
from tests.support import puppets
from tests.support.known import tubes

#: All positions here are relative to this place on a map. The plants lie in the plane y = 0.
ORIGIN = np.array([5e5, 5e6, 100])
#: Each branch's plant, base and tip as (x, z), and radius. Their lengths are LENGTHS.
BRANCHES = [
    (0, (0, 0), (0, 1), 0.02),
    (0, (0, 0.4), (0.4, 0.7), 0.01),
    (0, (0, 0.6), (-0.6, 1.4), 0.012),
    (0, (0.2, 0.55), (0.2, 0.85), 0.007),
    (1, (1.2, 0), (1.2, 0.8), 0.02),
    (1, (1.2, 0.4), (1.5, 0.8), 0.01),
]
LENGTHS = [1, 0.5, 1, 0.3, 0.8, 0.5]
#: Each blade's base, tip and greatest width. Leaves 1 and 2 are the halves of the first, leaf 3
#: is the next two together, and leaf 4 is the last.
BLADES = [
    ((0.4, 0.7), (0.8, 0.7), 0.1),
    ((0, 1), (0.4, 1.2), 0.1),
    ((0, 1), (-0.1, 1.25), 0.08),
    ((1.2, 0.8), (1.2, 1.1), 0.1),
]
AREAS = [2 / np.pi * width * np.hypot(*np.subtract(tip, base)) for base, tip, width in BLADES]
STRAYS = 30


def at(x, z):
    return ORIGIN + [x, 0, z]


def garden():
    """The skeleton and its points."""
    rng, numbers, edges, branches, rows = np.random.default_rng(0), {}, [], [], []
    for root in (BRANCHES[0][1], BRANCHES[4][1]):
        numbers[root] = len(numbers)
    radii = [0.02, 0.02]
    for branch, (plant, base, tip, radius) in enumerate(BRANCHES):
        places = np.linspace(base, tip, round(LENGTHS[branch] / 0.05) + 1).round(9)
        path = [numbers.setdefault(tuple(place), len(numbers)) for place in places.tolist()]
        radii += [radius] * (len(path) - 1)
        edges += pairwise(path)
        branches += [branch] * (len(path) - 1)
        bark = tubes(([at(*base), at(*tip)], radius), count=400, seed=branch)
        rows.append((bark, Label.WOOD, branch, plant, -1))
    first, second, third, fourth = (blade_points(n) for n in range(4))
    is_outer = first[:, 0] > at(0.6, 0)[0]
    blades = [first[~is_outer], first[is_outer], np.vstack([second, third]), fourth]
    bases, plants = [at(0.4, 0.7), at(0.6, 0.7), at(0, 1), at(1.2, 0.8)], [0, 0, 0, 1]
    rows += [(blade, Label.LEAF, -1, plants[n], n + 1) for n, blade in enumerate(blades)]
    rows.append((at(0.6, 0) + rng.uniform(-1, 1, (300, 3)) * [1, 0.3, 0], Label.GROUND, -1, -1, -1))
    rows.append((at(0.7, 0.25) + rng.normal(0, 0.02, (STRAYS, 3)), Label.STRAY, -1, -1, -1))
    points = np.vstack([row[0] for row in rows])
    labels, on_branch, on_plant, on_leaf = np.repeat(
        np.array([row[1:] for row in rows], np.int32), [len(row[0]) for row in rows], axis=0
    ).T
    fits = [fit_blade(p, np.linalg.norm(p - b, axis=1)) for p, b in zip(blades, bases, strict=True)]
    leaves = Leaves([1, 2, 3, 4], plants, [1, 1, 0, 4], *zip(*fits, strict=True))
    own = [points[on_plant == plant] for plant in (0, 1)]
    survey = Survey(
        up="z",
        roots=[0, 1],
        branches=branches,
        bridged=np.arange(len(edges)) == 35,  # on branch 2
        tops=[plant[plant[:, 2].argmax()] for plant in own],
        tallies=[np.bincount(labels[on_plant == plant], minlength=3) for plant in (0, 1)],
        ground=300,
        midribs=leaves.segments,
        labels=labels.astype(np.uint8),
        point_branches=on_branch,
        point_objects=on_plant,
        point_leaves=on_leaf,
        leaves=leaves,
        canopies=canopies_of(own),
    )
    nodes = [at(*place) for place in numbers]
    return Skeleton(nodes, radii, edges, kind="curve", survey=survey, unit="m"), points


def blade_points(number):
    """Points evenly over a flat blade whose width follows half a sine wave."""
    (base, tip, width), rng = BLADES[number], np.random.default_rng(number)
    along = rng.random(round(60_000 * AREAS[number]))
    aside = rng.uniform(-1, 1, len(along))
    along, aside = (values[np.abs(aside) < np.sin(np.pi * along)] for values in (along, aside))
    span = at(*tip) - at(*base)
    across = np.cross(span, [0, 1, 0]) / np.linalg.norm(span) * width / 2
    return at(*base) + np.outer(along, span) + np.outer(aside, across)


def person():
    """A puppet in the T-pose with Y up: its skeleton, its vertices and its faces."""
    arrays, joints = puppets.model(), puppets.JOINTS[puppets.KINECT]
    vertices, faces = arrays["v_template"][24:], arrays["f"].astype(int) - 24
    limb_of_bone = np.zeros(24, int)
    limb_of_bone[puppets.KINECT] = np.arange(tree.JOINTS) // 4
    labels = parts.parts_of(vertices, limb_of_bone[arrays["weights"][24:].argmax(axis=1)], joints)
    confidences = np.linspace(0.5, 0.88, tree.JOINTS)
    body = Body("y", np.tile(np.eye(3), (tree.JOINTS, 1, 1)), confidences, labels)
    radii, names = puppets.RADII[puppets.KINECT], list(tree.NAMES)
    return (
        Skeleton(joints, radii, tree.EDGES, kind="human", names=names, body=body),
        vertices,
        faces,
    )
