"""From a cloud to the skeletons of the people in it, with a part for every input point."""

from dataclasses import replace

import numpy as np

from skelight.bodies import joints as tree
from skelight.bodies.parts import NO_PART
from skelight.core.body import Body
from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.geometry.up import nearest_axis, to_y_up
from skelight.human.estimate import BodyEstimate, Estimator
from skelight.human.scenes import is_alone, search_scene
from skelight.human.settings import HumanSettings
from skelight.skeleton import Skeleton

_DOUBTFUL = 0.5


def find_people(
    estimator: Estimator, cloud: Cloud, up: str | None, settings: HumanSettings
) -> Skeleton:
    """One skeleton with 20 joints for each person, in the cloud's frame. It needs no `up`.

    Raises:
        SkelightError: if the cloud shows no person.
    """
    whole = estimator(cloud)
    if is_alone(whole, settings):
        people, owners = [whole], np.zeros(len(cloud.points), np.int16)
        labels = whole.labels_of(cloud.points)
    else:
        people, owners = search_scene(estimator, cloud, whole, settings)
        labels = np.full(len(cloud.points), NO_PART, np.uint8)
        for number, person in enumerate(people):
            labels[owners == number] = person.labels_of(cloud.points[owners == number])
    if not people:
        raise SkelightError(
            "it does not look like a human body, nor like a scene with one. If it shows a person, "
            "crop away what surrounds them"
        )
    joints = np.array([person.skeleton.nodes for person in people])
    body = Body(
        up or nearest_axis(tree.upwards(joints).sum(axis=0)),
        np.concatenate([person.body.rotations for person in people]),
        np.concatenate([person.body.confidences for person in people]),
        labels,
        owners.astype(np.int16),
    )
    return replace(
        people[0].skeleton,
        nodes=joints,
        radii=np.concatenate([person.skeleton.radii for person in people]),
        edges=np.vstack([tree.EDGES + tree.JOINTS * n for n in range(len(people))]),
        names=list(tree.NAMES) * len(people),
        body=body,
        warnings=[
            f"Person {number}: {warning}" if len(people) > 1 else warning
            for number, person in enumerate(people, 1)
            for warning in _warnings(person)
        ],
    )


def find_upright_body(estimator: Estimator, cloud: Cloud, up: str) -> Skeleton:
    """For the paper's members, which need one person who stands on `up`, and refuse nothing."""
    to_upright = to_y_up(up)
    upright = Cloud(cloud.points @ to_upright, cloud.faces)
    found = estimator(upright)
    rotations, labels = to_upright @ found.body.rotations, found.labels_of(upright.points)
    body = replace(found.body, up=up, rotations=rotations, labels=labels)
    return replace(found.skeleton, nodes=found.skeleton.nodes @ to_upright.T, body=body)


def _warnings(estimate: BodyEstimate) -> list[str]:
    is_unseen = estimate.unseen
    kinds = {
        "The scan does not show these joints, so they are inferred from the rest": is_unseen,
        "These joints are more likely than not to be over 5 cm off": (
            (estimate.body.confidences < _DOUBTFUL) & ~is_unseen
        ),
    }
    return [
        f"{text}: {', '.join(np.array(tree.NAMES)[chosen])}."
        for text, chosen in kinds.items()
        if chosen.any()
    ]
