"""Fit the similarity's linear maps on generated shapes: `python -m skelight.tools.fit_metric -h`.

Each metric is a linear discriminant analysis. It shrinks the directions in which one shape's
descriptor moves with its pose or its sampling, and keeps those in which shapes then differ most.
"""

import argparse
import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from time import process_time

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.cluster.vq import kmeans2
from scipy.optimize import minimize
from scipy.special import log_softmax
from tqdm import trange

from skelight.core.cloud import Cloud
from skelight.geometry.mesh_sampling import sample_surface
from skelight.kernel import training_shapes
from skelight.kernel.descriptor import geodesic_descriptor, straight_descriptor
from skelight.kernel.geodesics import GeodesicGraph
from skelight.kernel.maps import MAPS, Maps
from skelight.kernel.patches import bag_of_patches, patch_features
from skelight.synthetic.families import FAMILIES
from skelight.synthetic.people.body_bank import make_body_bank

_SPARSE, _DENSE = 1024, 20_000


@dataclass(frozen=True)
class GeodesicFit:
    """The metric on geodesic descriptors, which ignores pose.

    Attributes:
        bodies: generated people, each in `poses` poses, as a mesh and as a cloud.
        solids: generated solids, each at two densities.
        sampling: the weight of changes of density against those of pose.
        contact: the share of the latter that comes from clouds, whose touching limbs merge.
        floor: the variance added in every direction, as a share of the mean variance.
        axes: the dimensions that are kept.
    """

    bodies: int = 320
    poses: int = 6
    solids: int = 300
    sampling: float = 0.15
    contact: float = 0.3
    floor: float = 0.005
    axes: int = 40

    def __call__(self, earlier: Maps) -> Maps:
        rng = np.random.default_rng(12)
        bank, people, solids = make_body_bank(rng, self.bodies), [], []
        by_pose, by_sampling = [], []
        for row in trange(self.bodies, desc="Bodies"):
            each = []
            for mesh in training_shapes.person(rng, bank, row, self.poses):
                assert mesh.faces is not None
                points = sample_surface(mesh.points, mesh.faces, _DENSE)
                each.append([_geodesic(mesh), _geodesic(Cloud(points))])
            people.append(np.mean(each, axis=0)[0])
            by_pose += list(each - np.mean(each, axis=0))
            of_mesh, dense = each[-1]
            by_sampling += [dense - of_mesh, _geodesic(Cloud(points[:_SPARSE])) - of_mesh]
        for row in trange(self.solids, desc="Solids"):
            points = list(FAMILIES.values())[row % len(FAMILIES)](rng).surface(rng, _DENSE).points
            sparse, dense = (_geodesic(Cloud(points[:n])) for n in (_SPARSE, _DENSE))
            solids.append(dense)
            by_sampling.append(sparse - dense)
        of_meshes, of_clouds = map(_second_moments, np.swapaxes(by_pose, 0, 1))
        within = (1 - self.contact) * of_meshes + self.contact * of_clouds
        within += self.sampling * _second_moments(np.array(by_sampling))
        # People differ far less than solids do, so each of the two gets an equal say.
        groups = np.array(people), np.array(solids)
        return {"metric": _discriminants(within, groups, self.floor, self.axes)}


@dataclass(frozen=True)
class PatchFit:
    """The words of the bag of patches, and the metric on those bags, which ignores pose.

    Attributes:
        bodies: generated people, each in `poses` poses. One is sampled less densely, and some of
            those unevenly or with noise.
        words: the kinds of patch that k-means finds.
        whitening: the power of the features' variances by which they are divided; 0.5 whitens.
        floor: as in `GeodesicFit`.
        axes: likewise.
    """

    bodies: int = 280
    poses: int = 4
    words: int = 12
    whitening: float = 0.3
    floor: float = 0.07
    axes: int = 32

    def __call__(self, earlier: Maps) -> Maps:
        rng = np.random.default_rng(14)
        bank = make_body_bank(rng, self.bodies)
        features: list[np.ndarray] = []
        for row in trange(self.bodies, desc="Bodies"):
            first, *others = training_shapes.person(rng, bank, row, self.poses)
            clouds = [Cloud(sample_surface(m.points, np.asarray(m.faces), _DENSE)) for m in others]
            features += map(_patches, [next(training_shapes.samplings(rng, first)), *clouds])
        some = np.vstack([own[:20] for own in features]).astype(float)
        mean, deviation = some.mean(axis=0), some.std(axis=0)
        variances, directions = np.linalg.eigh(np.corrcoef(some.T))
        whitening = directions / deviation[:, None] / (variances + 0.02) ** self.whitening
        words = kmeans2((some - mean) @ whitening, self.words, minit="++", rng=rng)[0]
        maps = {"patch_mean": mean, "patch_whitening": whitening, "words": words}

        bags = np.array([bag_of_patches(own, maps) for own in features])
        people = bags.reshape(self.bodies, self.poses, -1).mean(axis=1)
        changes = bags - people.repeat(self.poses, axis=0)
        scales = changes.std(axis=0)
        within = _second_moments(changes / scales)
        metric = _discriminants(within, [people / scales], self.floor, self.axes)
        return maps | {"patch_metric": metric / scales[:, None]}


@dataclass(frozen=True)
class StraightFit:
    """The metric on straight distances, and the gate that tells what sort of thing a shape is.

    Attributes:
        bodies: generated people, which with `creatures` and `snakes` are the shapes that bend.
        assemblies: generated rigid things, like furniture.
        volumes: clouds that fill a volume.
        floor: as in `GeodesicFit`.
        axes: likewise.
        decay: the L2 penalty on the gate's weights, for standardised descriptors.
    """

    bodies: int = 100
    creatures: int = 200
    snakes: int = 100
    assemblies: int = 400
    volumes: int = 60
    floor: float = 3.0
    axes: int = 20
    decay: float = 3.0

    def __call__(self, earlier: Maps) -> Maps:
        rng = np.random.default_rng(13)
        bank = make_body_bank(rng, self.bodies)

        def described(shape: Cloud) -> list[np.ndarray]:
            return [
                np.append(bag_of_patches(_patches(cloud), earlier), straight_descriptor(cloud)[:-1])
                for cloud in training_shapes.samplings(rng, shape)
            ]

        people = (training_shapes.person(rng, bank, row, 1) for row in trange(self.bodies))
        bending = [described(next(poses)) for poses in people]
        bending += [described(training_shapes.creature(rng)) for _ in trange(self.creatures)]
        rigid = [described(training_shapes.assembly(rng)) for _ in trange(self.assemblies)]
        volumes = [described(training_shapes.volume(rng)) for _ in trange(self.volumes)]
        bending += [described(training_shapes.snake(rng)) for _ in trange(self.snakes)]
        dense, sparse = np.swapaxes(rigid, 0, 1)[..., len(earlier["patch_metric"]) :]
        metric = _discriminants(_second_moments(dense - sparse), [dense], self.floor, self.axes)
        sorts = [np.concatenate(pairs) for pairs in (bending, rigid, volumes)]
        return {"straight_metric": metric, "gate": _logistic_regression(sorts, self.decay)}


def _geodesic(cloud: Cloud) -> np.ndarray:
    return geodesic_descriptor(GeodesicGraph.over(cloud))


def _patches(cloud: Cloud) -> np.ndarray:
    return patch_features(GeodesicGraph.over(cloud).points)


def _second_moments(rows: np.ndarray) -> np.ndarray:
    return rows.T @ rows / len(rows)


def _discriminants(
    within: np.ndarray, groups: Sequence[np.ndarray], floor: float, axes: int
) -> np.ndarray:
    """(D, axes) a map that whitens `within` (D, D), onto the principal axes of the `groups`."""
    variances, directions = np.linalg.eigh(within)
    whitening = directions / np.sqrt(variances + floor * variances.mean())
    covariances = [np.cov((group @ whitening).T) for group in groups]
    between = sum(covariance / np.trace(covariance) for covariance in covariances)
    return whitening @ np.linalg.eigh(between).eigenvectors[:, -axes:]


def _logistic_regression(classes: Sequence[np.ndarray], decay: float) -> np.ndarray:
    """(D + 1, classes) the weights, and last the biases, given each class's rows (S, D)."""
    rows = np.concatenate(classes)
    true = np.eye(len(classes)).repeat([len(own) for own in classes], axis=0)
    mean, deviation = rows.mean(axis=0), rows.std(axis=0)
    inputs = np.column_stack([(rows - mean) / deviation, np.ones(len(rows))])

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(-1, len(classes))
        logs = log_softmax(inputs @ weights, axis=1)
        gradient = inputs.T @ (np.exp(logs) - true) + decay * weights
        return decay / 2 * flat @ flat - (true * logs).sum(), gradient.ravel()

    start = np.zeros(inputs.shape[1] * len(classes))
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B").x
    weights, biases = np.split(best.reshape(-1, len(classes)), [-1])
    weights = weights / deviation[:, None]
    return np.vstack([weights, biases - mean @ weights])


if __name__ == "__main__":
    fits: dict[str, GeodesicFit | PatchFit | StraightFit] = {
        "geodesic": GeodesicFit(),
        "patches": PatchFit(),
        "straight": StraightFit(),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=fits, help="keep the others as they are")
    only, record_file = parser.parse_args().only, MAPS.with_suffix(".json")
    tensors, record = load_file(MAPS), json.loads(record_file.read_text())
    for name in only or fits:
        start = process_time()
        tensors |= {key: np.ascontiguousarray(value) for key, value in fits[name](tensors).items()}
        minutes = round((process_time() - start) / 60, 1)
        record[name] = {"settings": asdict(fits[name]), "minutes": minutes}
    save_file(tensors, MAPS)
    record["sha256"] = hashlib.sha256(MAPS.read_bytes()).hexdigest()
    record_file.write_text(json.dumps(record, indent=1) + "\n")
