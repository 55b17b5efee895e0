"""Finding the people in a scene, by generating hypotheses and letting the networks judge them.

Planes and clusters give seeds. Each seed grows into a candidate, which takes in the points around
its body and drops what the networks call furniture. Non-maximum suppression keeps the best.
Last, a graph cut parts each person from what they touch.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from skelight.bodies import joints as tree
from skelight.bodies.parts import NO_PART
from skelight.core.cloud import Cloud
from skelight.geometry.candidates import candidates
from skelight.geometry.cleaning import euclidean_clusters
from skelight.human.estimate import BodyEstimate, Estimator
from skelight.human.segmentation import (
    NO_PLANE,
    find_planes,
    large_clusters,
    parted_at_contacts,
    sparsest_cuts,
)
from skelight.human.settings import HumanSettings

SCENE = -1
_POOL = 20_000  # `candidates` gives six times as many
_FEWEST_POINTS = 200
_LEAST_SEED = 0.01  # of the points that lie on no plane
_MOST_SPLITS = 2
_ROUNDS = 3
_CUT_ROUNDS = 2
_SETTLED = 0.01  # the share of a candidate's points that may change in its last round
_HOPELESS = 0.25  # the mean confidence below which a seed is not grown
_OVERLAP = 0.3  # the share of its points that a candidate may have in common with better ones
_OWN_PLANE = 0.7  # the share of a plane that lies on a body, if it is the body's own flat side
_SECOND_OBJECT = 0.25  # the share of the samples that an object apart from the largest must have
_LOST_CONFIDENCE = 0.015  # more than this in the mean says that a cut took off a hand or a foot


@dataclass
class _Candidate:
    """An estimate, and the points (N,) of the pool that are that person's and that it saw."""

    estimate: BodyEstimate
    owned: np.ndarray
    seen: np.ndarray


def is_person(estimate: BodyEstimate, settings: HumanSettings, in_scene: bool = False) -> bool:
    least = settings.least_confidence_in_scene if in_scene else settings.least_confidence
    return estimate.confidence >= least and estimate.other_share <= settings.most_other


def is_alone(estimate: BodyEstimate, settings: HumanSettings) -> bool:
    """Whether the estimate is of a person, with no furniture and no second object beside them."""
    if not is_person(estimate, settings) or _furniture(estimate, settings).any():
        return False
    if estimate.confidence < settings.sure_confidence and not _is_one_body(estimate, settings):
        return False
    sizes = np.bincount(euclidean_clusters(estimate.samples, settings.margin * estimate.height))
    return len(sizes) == 1 or np.sort(sizes)[-2] < _SECOND_OBJECT * sizes.sum()


def _is_one_body(estimate: BodyEstimate, settings: HumanSettings) -> bool:
    """A skeleton across two people has too wide a trunk, or leaves much skin far from its bones."""
    distances = KDTree(_bone_points(estimate)).query(_body_points(estimate))[0]
    width = np.linalg.norm(np.subtract(*estimate.skeleton.nodes[tree.SHOULDERS]))
    return bool(
        np.quantile(distances, 0.95) < settings.thickest * estimate.height
        and width < settings.widest_shoulders * estimate.height
    )


def search_scene(
    estimator: Estimator, cloud: Cloud, whole: BodyEstimate, settings: HumanSettings
) -> tuple[list[BodyEstimate], np.ndarray]:
    """The people in a cloud, of which `whole` is the estimate as one body.

    Also returns the person (N,) of each point of the cloud, or `SCENE`. People are in order along
    the axis on which they lie farthest apart.
    """
    search = _Search(estimator, cloud, settings)
    people: list[_Candidate] = []
    taken = np.zeros(len(search.pool), bool)
    for candidate in sorted(search.candidates(whole), key=lambda c: -c.estimate.confidence):
        if candidate.owned.any() and taken[candidate.owned].mean() < _OVERLAP:
            people.append(candidate)
            taken |= candidate.owned
    for _ in range(_CUT_ROUNDS):
        if people:
            search.trim(people)
            owners = search.owners(people)
            found = (search.detached(own, owners == number) for number, own in enumerate(people))
            people = [person for person in found if person is not None]
    if not people:
        return [], np.full(len(cloud.points), SCENE)
    search.trim(people)
    hips = np.array([person.estimate.skeleton.nodes[tree.HIP_CENTER] for person in people])
    people = [people[n] for n in hips[:, np.ptp(hips, axis=0).argmax()].argsort()]
    owners = search.owners(people)
    return [p.estimate for p in people], owners[KDTree(search.pool).query(cloud.points)[1]]


class _Search:
    """`pool` (N, 3) is a random sample of the scene, and `planes` (N,) each point's plane."""

    def __init__(self, estimator: Estimator, cloud: Cloud, settings: HumanSettings) -> None:
        _, _, points, rows = candidates(cloud, _POOL, remove_outliers=False)
        self.estimator, self.settings, self.pool = estimator, settings, points[rows]
        self.planes = find_planes(self.pool)
        self.fewest = max(_FEWEST_POINTS, _LEAST_SEED * np.sum(self.planes == NO_PLANE))

    def candidates(self, whole: BodyEstimate) -> list[_Candidate]:
        """A seed that gives no sure person is cut in two. What a sure one leaves is a seed too."""
        found = []
        if is_person(whole, self.settings):
            everything = np.ones(len(self.pool), bool)
            found.append(_Candidate(whole, self._surroundings(whole, everything)[0], everything))
        seeds = deque((rows, 0) for rows in self._clusters(np.flatnonzero(self.planes == NO_PLANE)))
        is_explained = np.zeros(len(self.pool), bool)
        while seeds:
            rows, splits = seeds.popleft()
            if is_explained[rows].mean() > 1 - _OVERLAP:
                continue
            if (candidate := self._grow(rows)) is not None:
                found.append(candidate)
            if candidate and candidate.estimate.confidence >= self.settings.sure_confidence:
                is_explained |= candidate.owned
                rest = rows[~is_explained[rows]]
                if len(rest) < len(rows):
                    seeds.extend((part, splits) for part in self._clusters(rest))
            elif splits < _MOST_SPLITS:
                sides = sparsest_cuts(self.pool[rows])[: 1 if splits else 2]
                halves = [rows[own] for side in sides for own in (side, ~side)]
                seeds.extend((half, splits + 1) for half in halves if len(half) >= self.fewest)
        return found

    def trim(self, people: list[_Candidate]) -> None:
        """Take from each person what lies off their body and touches the scene.

        So the rest of a chair goes, and a prop in a hand stays.
        """
        scene = KDTree(self.pool[~np.any([person.owned for person in people], axis=0)])
        for person in people:
            samples, rows = person.estimate.samples, np.flatnonzero(person.owned)
            spacing = np.median(KDTree(samples).query(samples, 2)[0][:, 1])
            off = rows[KDTree(_body_points(person.estimate)).query(self.pool[rows])[0] > spacing]
            if len(off):
                clusters = euclidean_clusters(self.pool[off], spacing)
                distances = scene.query(self.pool[off])[0]
                person.owned[off] = ~np.isin(clusters, clusters[distances < spacing])

    def owners(self, people: list[_Candidate]) -> np.ndarray:
        """(N,) each point's person, or `SCENE`. Of several claims, the nearest bone's holds."""
        distances = np.full((len(people), len(self.pool)), np.inf)
        for own, person in zip(distances, people, strict=True):
            skeleton = KDTree(_bone_points(person.estimate))
            own[person.owned] = skeleton.query(self.pool[person.owned])[0]
        return np.where(np.isfinite(distances).any(axis=0), distances.argmin(axis=0), SCENE)

    def detached(self, person: _Candidate, owned: np.ndarray) -> _Candidate | None:
        """Estimate a person again, from points that end where their contacts are narrowest.

        The networks may take the corner of a chair for a hand, or a neighbour's arm for a sleeve.
        But that corner is joined far more widely to its chair than to the arm. An unsure
        person who falls apart at their narrowest contacts was a piece of something else: None.
        """
        height, joints = person.estimate.height, person.estimate.skeleton.nodes
        is_near = KDTree(joints).query(self.pool)[0] < height / 2
        rows = np.flatnonzero(owned | (is_near & (self.planes == NO_PLANE)))
        chosen = np.zeros_like(owned)
        chosen[rows] = parted_at_contacts(self.pool[rows], owned[rows], height)
        if chosen.sum() < _FEWEST_POINTS or np.array_equal(chosen, person.seen):
            return person
        estimate = self.estimator(Cloud(self.pool[chosen]))
        is_sure = person.estimate.confidence >= self.settings.sure_confidence
        if not is_sure and not is_person(estimate, self.settings):
            return None
        if estimate.confidence < person.estimate.confidence - _LOST_CONFIDENCE:
            return person
        return _Candidate(estimate, self._surroundings(estimate, chosen)[0], chosen)

    def _clusters(self, rows: np.ndarray) -> list[np.ndarray]:
        return [rows[own] for own in large_clusters(self.pool[rows], self.fewest)]

    def _grow(self, seed: np.ndarray) -> _Candidate | None:
        """Alternate between estimating a body and choosing its points. The surest round wins."""
        chosen, allowed = np.zeros(len(self.pool), bool), np.ones(len(self.pool), bool)
        chosen[seed] = True
        rounds = []
        for _ in range(_ROUNDS):
            estimate = self.estimator(Cloud(self.pool[chosen]))
            if estimate.confidence < _HOPELESS or estimate.other_share > 0.9:
                break
            owned, allowed = self._surroundings(estimate, allowed)
            if is_person(estimate, self.settings, in_scene=True):
                rounds.append(_Candidate(estimate, owned, chosen))
            if owned.sum() < _FEWEST_POINTS or np.sum(owned != chosen) < _SETTLED * chosen.sum():
                break
            chosen = owned
        return max(rounds, key=lambda candidate: candidate.estimate.confidence, default=None)

    def _surroundings(
        self, estimate: BodyEstimate, allowed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `allowed` points (N,) around a body, and `allowed` less its furniture."""
        margin, furniture = (
            self.settings.margin * estimate.height,
            _furniture(estimate, self.settings),
        )
        body = np.vstack([estimate.samples[~furniture], _bone_points(estimate)])
        near = np.isfinite(KDTree(body).query(self.pool, distance_upper_bound=margin)[0])
        distances, nearest = KDTree(estimate.samples).query(self.pool[near])
        allowed = allowed.copy()
        allowed[near] &= ~(furniture[nearest] & (distances < margin / 2))
        shares = np.bincount(self.planes + 1, near) / np.bincount(self.planes + 1).clip(1)
        is_foreign = (self.planes != NO_PLANE) & (shares[self.planes + 1] < _OWN_PLANE)
        return near & allowed & ~is_foreign, allowed


def _furniture(estimate: BodyEstimate, settings: HumanSettings) -> np.ndarray:
    """(S,) true for samples in large clusters that are no part and reach away from the body."""
    is_other, margin = estimate.labels == NO_PART, settings.margin * estimate.height
    least = settings.least_furniture * np.sum(~is_other)
    if is_other.sum() <= least or is_other.all():
        return is_other & is_other.all()
    others = estimate.samples[is_other]
    clusters = euclidean_clusters(others, margin)
    is_far = KDTree(estimate.samples[~is_other]).query(others)[0] > margin
    is_large = (np.bincount(clusters) > least) & (np.bincount(clusters, is_far) > 0)
    is_apart = np.bincount(clusters, ~is_far) == 0
    is_other[is_other] = (is_large | is_apart)[clusters]
    return is_other


def _body_points(estimate: BodyEstimate) -> np.ndarray:
    return estimate.samples[estimate.labels != NO_PART]


def _bone_points(estimate: BodyEstimate) -> np.ndarray:
    """(152, 3) along the bones, so that a limb that a seed lacks can be taken in."""
    starts, ends = estimate.skeleton.nodes[tree.EDGES.T]
    return np.linspace(starts, ends, 8).reshape(-1, 3)
