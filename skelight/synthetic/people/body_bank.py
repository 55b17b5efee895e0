"""A bank of undressed bodies from the Anny model (NAVER; mesh and rig from MakeHuman, CC0)."""

import re
from dataclasses import dataclass, fields
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components

from skelight.bodies import armature
from skelight.bodies.joints import MIRROR, SIDES
from skelight.bodies.rotations import swing
from skelight.errors import SkelightError, error_context, unreadable_as
from skelight.geometry.surface import links_between, vertex_normals
from skelight.geometry.up import to_y_up
from skelight.geometry.vectors import unit
from skelight.runtime.atomic import atomic_write

#: The armature's bones, and then three for each hand's fingers, which curl together.
BONES = (*armature.BONES, *(f"{side}HandMiddle{n}" for side in SIDES for n in (1, 2, 3)))
PARENTS = np.array([*armature.PARENTS, 9, 22, 23, 13, 25, 26])
FINGERS = np.arange(22, 28).reshape(2, 3)
#: Each bone's row of `joints.LIMBS`.
LIMBS = np.array([0] * 6 + [0, 1, 1, 1, 0, 2, 2, 2] + [3] * 4 + [4] * 4 + [1] * 3 + [2] * 3)
HEAD = BONES.index("Head")
_TO_BODY_AXES = to_y_up("z").astype(np.float32)
_CELL = 0.02  # metres; the face and hands have far more vertices than 2,048 points can show
# In thigh lengths. Anny's hips are wider and further back than other rigs' and than Kinect's.
_HIP_SHIFT = np.array([-0.03, 0.025, 0.05])
_STEPS_PER_METRE = np.float32(2**14)  # a body reaches less than 2 m from its pelvis
_SMOOTHING_STEPS = 6
_VARIED = re.compile(
    "measure|-fat|muscle|scale-(horiz|depth)|buttocks|stomach-(pre|to)|vshape|valg"
)
_FACIAL = re.compile("ear|eye|nose|mouth")
_FAT = re.compile("-fat|pregnant|buttocks|(waist|hips|bust|thigh|neck)-circ|torso-scale-depth")


@dataclass
class BodyBank:
    """S bodies in an A-pose, in metres, with one mesh and skin.

    Attributes:
        vertices: (S, V, 3).
        heads: (S, B, 3) where each bone starts.
        tails: (S, B, 3) where it ends.
        faces: (F, 3).
        weights: (V, B).
    """

    vertices: np.ndarray
    heads: np.ndarray
    tails: np.ndarray
    faces: np.ndarray
    weights: np.ndarray

    def save(self, path: Path) -> None:
        """Write an NPZ file, with the vertices as 16-bit steps of 0.06 mm to halve its size."""
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays["vertices"] = np.rint(self.vertices * _STEPS_PER_METRE).astype(np.int16)
        with atomic_write(path) as temporary, temporary.open("wb") as file:
            np.savez_compressed(file, **arrays)

    @classmethod
    def load(cls, path: Path) -> BodyBank:
        """Read what `save` wrote."""
        with error_context(path), unreadable_as("a body bank"), np.load(path) as file:
            return cls(**dict(file) | {"vertices": file["vertices"] / _STEPS_PER_METRE})

    @cached_property
    def averaging(self) -> csr_array:
        """(V, V) that replaces a value by the mean over the vertex's neighbours."""
        links = _links(self.faces, len(self.weights))
        return csr_array(diags_array(1 / links.sum(axis=1)) @ links, dtype=np.float32)

    @cached_property
    def smoothed(self) -> np.ndarray:
        """(S, V, 3) the bodies without their fine relief."""
        columns = self.vertices.transpose(1, 0, 2).reshape(len(self.weights), -1)
        for _ in range(_SMOOTHING_STEPS):
            columns = self.averaging @ columns
        return columns.reshape(len(self.weights), -1, 3).transpose(1, 0, 2).copy()

    @cached_property
    def normals(self) -> np.ndarray:
        """(V, 3) of the mean smoothed body."""
        normals = unit(vertex_normals(self.smoothed.mean(axis=0), self.faces))
        return unit(self.averaging @ normals).astype(np.float32)

    @cached_property
    def along(self) -> np.ndarray:
        """(V, B) how far along each bone a vertex lies, from 0 to 1."""
        heads, spans = self.heads.mean(axis=0), (self.tails - self.heads).mean(axis=0)
        reach = np.vecdot(self.vertices.mean(axis=0)[:, None] - heads, spans)
        return (reach / np.vecdot(spans, spans)).clip(0, 1)

    @cached_property
    def anchors(self) -> np.ndarray:
        """(V, 2 B) weights on the heads and tails that give the skeleton's point under a vertex."""
        return np.hstack([self.weights * (1 - self.along), self.weights * self.along])

    @cached_property
    def limbs(self) -> np.ndarray:
        """(V,) each vertex's row of `joints.LIMBS`."""
        return limbs_of(self.weights)

    @cached_property
    def limb_positions(self) -> np.ndarray:
        """(V,) the count of bones from the limb's start: 1 at elbows and knees, 4 at the neck."""
        starts = np.array([0, 1, 2, 3, 4, 5, *2 * [3, 0, 1, 2], *2 * [0, 1, 2, 3], *6 * [2.5]])
        own = self.weights * (self.limbs[:, None] == LIMBS)
        return ((own * (starts + self.along)).sum(axis=1) / own.sum(axis=1)).astype(np.float32)

    @cached_property
    def to_t_pose(self) -> np.ndarray:
        """(S, B, 3, 3) each bone's rotation from the A-pose to the armature's T-pose."""
        rotations = np.tile(np.eye(3), (len(self.heads), len(BONES), 1, 1))
        for arm, leg, fingers, sign in zip(
            armature.ARMS, armature.LEGS, FINGERS, (np.ones(3), MIRROR), strict=True
        ):
            for chain, aim in (([*arm[1:], fingers[0]], [1, 0, 0]), (leg[:3], [0, -1, 0])):
                for bone, child in pairwise(chain):
                    before = rotations[:, PARENTS[bone]]
                    span = (before @ (self.heads[:, child] - self.heads[:, bone])[..., None])[
                        ..., 0
                    ]
                    rotations[:, bone] = swing(span, np.multiply(aim, sign)) @ before
            rotations[:, fingers] = rotations[:, arm[3], None]
        return rotations


def limbs_of(weights: np.ndarray) -> np.ndarray:
    """(V,) the row of `joints.LIMBS` that holds most of each vertex's skin weights (V, B)."""
    return (weights @ np.eye(5, dtype=weights.dtype)[LIMBS]).argmax(axis=1)


def make_body_bank(rng: np.random.Generator, count: int) -> BodyBank:
    """Draw `count` random bodies, from infants to the old and from the lean to the obese."""
    model = _anny()
    names = [name.removeprefix("mixamorig:") for name in model.bone_labels]
    traits = {name: rng.random(count) for name in model.phenotype_labels}
    is_child = rng.random(count) < 0.25
    traits["age"] = np.where(is_child, traits["age"] ** 1.5, 1 + traits["age"]) / 2
    traits["height"] = rng.uniform(0.1, 0.65, count)
    obesity = (rng.random(count) < 0.15) * rng.uniform(0.3, 1.2, count)
    traits["weight"] = np.maximum(traits["weight"], obesity.clip(max=1))
    changes: dict[str, np.ndarray] = {}
    for name in model.local_change_labels:
        if _VARIED.search(name) and not _FACIAL.search(name.replace("forearm", "")):
            own = rng.normal(0, 0.25, count) + obesity * bool(_FAT.search(name))
            changes[name] = changes.get(f"l-{name[2:]}", own) if name[:2] == "r-" else own
    rests = [
        model(
            phenotype_kwargs={k: torch.from_numpy(v[rows]) for k, v in traits.items()},
            local_changes_kwargs={k: torch.from_numpy(v[rows]) for k, v in changes.items()},
            return_bone_ends=True,
        )
        for rows in np.array_split(np.arange(count), 1 + count // 64)
    ]
    kept, faces, weights = _mesh()
    bones = [names.index(name) for name in BONES]
    vertices, heads, tails = (
        np.concatenate([rest[key][:, rows].float().numpy() for rest in rests]) @ _TO_BODY_AXES
        for key, rows in (
            ("rest_vertices", kept),
            ("rest_bone_heads", bones),
            ("rest_bone_tails", bones),
        )
    )
    hips, knees = armature.LEGS[:, :2].T
    thighs = np.linalg.norm(heads[:, hips] - heads[:, knees], axis=-1, keepdims=True)
    heads[:, hips] += thighs * [_HIP_SHIFT, _HIP_SHIFT * MIRROR]
    return BodyBank(vertices, heads, tails, faces, weights)


@cache
def _anny() -> Any:
    try:
        import anny
    except ImportError as error:
        raise SkelightError(
            "generated bodies need the Anny model: install skelight with the extra [bodies]"
        ) from error
    with torch.autocast("cpu", enabled=False):
        return anny.Anny("mixamo", local_changes="default", phenotypes="all", skinning_method="lbs")


@cache
def _mesh() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The vertices kept of Anny's skin, which has no eyes or tongue; their faces; their weights."""
    model = _anny()
    names = [name.removeprefix("mixamorig:") for name in model.bone_labels]
    merged = [re.sub("Index|Ring|Pinky", "Middle", re.sub(r"Thumb\d", "", n)) for n in names]
    indices, shares = model.vertex_bone_indices.numpy(), model.vertex_bone_weights.numpy()
    columns = np.array([BONES.index(name) for name in merged])[indices]
    weights = np.zeros((len(indices), len(BONES)), np.float32)
    np.add.at(weights, (np.arange(len(indices))[:, None], columns), shares)
    faces, template = model.faces.numpy(), model.template_vertices.numpy()
    components = connected_components(_links(faces, len(template)))[1]
    faces = faces[components[faces[:, 0]] == np.bincount(components).argmax()]
    owners = np.take_along_axis(indices, shares.argmax(axis=1)[:, None], axis=1)
    cells = np.hstack([np.floor(template / _CELL), owners, components[:, None]])
    _, firsts, cell = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    faces = firsts[cell][faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    kept, faces = np.unique(faces, return_inverse=True)
    return kept, faces, weights[kept]


def _links(faces: np.ndarray, count: int) -> csr_array:
    return links_between(faces.ravel(), np.roll(faces, 1, axis=1).ravel(), count).astype(np.float32)
