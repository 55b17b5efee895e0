"""Fit the kernel's linear map on generated shapes: `python -m skelight.tools.fit_metric`.

It shrinks the directions in which one shape's descriptor moves with its pose or its sampling, and
keeps those in which shapes then differ most.
"""

import hashlib
import json
from time import process_time
from typing import Any

import numpy as np
from safetensors.numpy import save_file
from tqdm import trange

from skelight.core.cloud import Cloud
from skelight.geometry.mesh_sampling import sample_surface
from skelight.kernel.descriptor import GEODESIC, describe
from skelight.kernel.similarity import METRIC
from skelight.synthetic.families import FAMILIES
from skelight.synthetic.people.body_bank import make_body_bank
from skelight.synthetic.people.outfits import dress, simplify
from skelight.synthetic.people.person import Person
from skelight.synthetic.people.poses import random_pose

SETTINGS: dict[str, Any] = {
    "bodies": 320,
    "poses": 6,
    "solids": 300,
    "sampling": 0.15,
    "contact": 0.3,
    "floor": 0.005,
    "axes": 40,
}
_DENSITIES = (1024, 20_000)


def fit_metric(
    bodies: int, poses: int, solids: int, sampling: float, contact: float, floor: float, axes: int
) -> np.ndarray:
    """(336, axes). `sampling` weighs changes of density against those of pose.

    `contact` is the share of the latter that comes from clouds, whose touching limbs merge.
    """
    rng = np.random.default_rng(12)
    stock, means, by_sampling = make_body_bank(rng, bodies), [], []
    by_pose = []
    for row in trange(bodies, desc="Bodies"):
        person, each = Person(stock, row), []
        if row % 4 == 0:
            person.reproportion(rng, cartoon=True)
            simplify(rng, person)
        elif row % 4 == 1:
            dress(rng, person)
        for _ in range(poses):
            posed = person.posed(random_pose(rng, *person.t_posed(), np.empty(0)), rng.random(2))
            points = sample_surface(posed.vertices, posed.faces, _DENSITIES[1])
            each.append([_described(posed.vertices, posed.faces), _described(points)])
        means.append(np.mean(each, axis=0)[0])
        by_pose += list(each - np.mean(each, axis=0))
        mesh, dense = each[-1]
        by_sampling += [dense - mesh, _described(points[: _DENSITIES[0]]) - mesh]
    for row in trange(solids, desc="Solids"):
        points = list(FAMILIES.values())[row % len(FAMILIES)](rng).surface(rng, 20_000).points
        sparse, dense = (_described(points[:count]) for count in _DENSITIES)
        means.append(dense)
        by_sampling.append(sparse - dense)
    of_meshes, of_clouds = map(_second_moments, np.swapaxes(by_pose, 0, 1))
    moved = (1 - contact) * of_meshes + contact * of_clouds
    moved += sampling * _second_moments(np.array(by_sampling))
    variances, directions = np.linalg.eigh(moved)
    whitening = directions / np.sqrt(variances + floor * variances.mean())
    # People differ far less than solids do, so each of the two gets an equal say.
    spreads = [np.cov((group @ whitening).T) for group in np.split(np.array(means), [bodies])]
    between = sum(spread / np.trace(spread) for spread in spreads)
    return whitening @ np.linalg.eigh(between).eigenvectors[:, -axes:]


def _described(points: np.ndarray, faces: np.ndarray | None = None) -> np.ndarray:
    return describe(Cloud(points, faces))[GEODESIC]


def _second_moments(rows: np.ndarray) -> np.ndarray:
    return rows.T @ rows / len(rows)


if __name__ == "__main__":
    save_file({"metric": np.ascontiguousarray(fit_metric(**SETTINGS))}, METRIC)
    record = {
        "sha256": hashlib.sha256(METRIC.read_bytes()).hexdigest(),
        "terms": "MIT. Fitted on generated solids, and on bodies of Anny (NAVER, Apache-2.0).",
        "settings": SETTINGS,
        "minutes": round(process_time() / 60, 1),
    }
    METRIC.with_suffix(".json").write_text(json.dumps(record, indent=1) + "\n")
