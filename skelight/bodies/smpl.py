"""The user's own SMPL, SMPL+H or SMPL-X model file, as a source of meshes, joints and parts."""

import pickle
import re
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

from skelight.bodies import armature
from skelight.bodies.joints import HEAD
from skelight.bodies.parts import parts_of
from skelight.bodies.rotations import from_vectors
from skelight.errors import DatasetNotFoundError, SkelightError, error_context, unreadable_as

#: By their number of joints.
FAMILIES = {24: "SMPL", 52: "SMPL+H", 55: "SMPL-X"}
_HANDS = {24: (22, 23), 52: (25, 40), 55: (28, 43)}
_LIMB_STARTS = {16: 1, 17: 2, 1: 3, 2: 4}
_KEYS = ("v_template", "f", "shapedirs", "posedirs", "J_regressor", "weights", "kintree_table")
_GENDERS = {"female": "female|_f_", "male": "(?<!fe)male|_m_", "neutral": "neutral"}
_UP_THE_HEAD = 0.3  # from the base of the skull to its top, where our Head joint is


class BodyModel:
    """In metres. The template is a T-pose that faces +Z with Y up."""

    def __init__(self, path: Path) -> None:
        with error_context(path), unreadable_as("an SMPL model"):
            if path.suffix.lower() == ".npz":
                with np.load(path) as archive:
                    stored = {key: archive[key] for key in _KEYS}
            else:
                with path.open("rb") as file:
                    stored = _ArraysOnly(file, encoding="latin1").load()
            self.template, faces, self.shapes, self.correctives, regressor, self.weights, tree = (
                _as_array(stored[key]) for key in _KEYS
            )
            if len(regressor) not in FAMILIES:
                raise SkelightError(f"it has {len(regressor)} joints, not 24, 52 or 55")
        self.path, self.faces, self.regressor = path, faces.astype(np.int64), regressor
        self.parents = np.append(-1, tree[0, 1:].astype(np.int64))
        left, right = _HANDS[len(regressor)]
        self._ours = [0, 3, 12, 15, 16, 18, 20, left, 17, 19, 21, right, 1, 4, 7, 10, 2, 5, 8, 11]

    @cached_property
    def parts(self) -> np.ndarray:
        """(V,) each vertex's part."""
        limbs = np.zeros(len(self.parents), int)
        for joint in range(1, len(limbs)):
            limbs[joint] = _LIMB_STARTS.get(joint, limbs[self.parents[joint]])
        own = (self.weights @ np.eye(5)[limbs]).argmax(axis=1)
        return parts_of(self.template, own, self.joints_of(self.template))

    def joints_of(self, vertices: np.ndarray) -> np.ndarray:
        """(20, 3) regressed from a mesh with this model's vertices."""
        joints = self.regressor[self._ours] @ vertices
        joints[HEAD] += _UP_THE_HEAD * (vertices[self.template[:, 1].argmax()] - joints[HEAD])
        return joints

    def posed(self, betas: np.ndarray, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Vertices and joints (20, 3), for a shape and a rotation vector per joint."""
        count = min(len(betas), self.shapes.shape[-1])
        rest = self.template + self.shapes[..., :count] @ betas[:count]
        heads, local = self.regressor @ rest, from_vectors(pose.reshape(-1, 3))
        world = armature.to_world(local, self.parents)
        matrices = armature.transforms(
            heads, world, armature.posed_heads(heads, world, self.parents)
        )
        corrected = rest + self.correctives @ (local[1:] - np.eye(3)).ravel()
        joints = armature.skin(self.joints_of(rest), np.eye(len(heads))[self._ours], matrices)
        return armature.skin(corrected, self.weights, matrices), joints


load_model = lru_cache(9)(BodyModel)


def find_model(
    root: Path, gender: str, joints: int | None = None, vertices: int | None = None
) -> Path:
    """The file `root`, or one under it, of this size, and of this gender or else neutral."""
    files = (
        [root]
        if root.is_file()
        else sorted(root.rglob("[!.]*.npz")) + sorted(root.rglob("[!.]*.pkl"))
    )
    files.sort(key=lambda file: "lockedhead" not in str(file).lower())  # AMASS's SMPL-X
    for wanted in (gender, "neutral"):
        for file in files:
            named = "/".join(file.parts[-2:]).lower()
            if file == root or (re.search(_GENDERS.get(wanted, wanted), named) and _has_mesh(file)):
                model = load_model(file)
                if joints in (None, len(model.parents)) and vertices in (None, len(model.template)):
                    return file
    kind = FAMILIES.get(joints or 0, f"{vertices}-vertex SMPL")
    obtain = "register at smpl.is.tue.mpg.de, mano.is.tue.mpg.de or smpl-x.is.tue.mpg.de."
    if kind == "SMPL-X":
        obtain += " AMASS needs the edition of SMPL-X with the head bun removed (locked head)."
    raise DatasetNotFoundError(
        "A body model", root.absolute(), f"a {gender} or neutral {kind} model", obtain, "models"
    )


def _has_mesh(file: Path) -> bool:
    """False for other archives among the models, such as AMASS's `dmpls/<gender>/model.npz`."""
    if file.suffix != ".npz":
        return True
    with error_context(file), unreadable_as("an SMPL model"), np.load(file) as archive:
        return "v_template" in archive


class _Held:
    """Stands in for chumpy's arrays and SciPy's matrices, and only keeps their state."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.state = state


class _ArraysOnly(pickle.Unpickler):
    """SMPL comes as a pickle, which could run any code. This builds arrays and nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("chumpy") or (
            module.startswith("scipy.sparse") and name == "csc_matrix"
        ):
            return _Held
        allowed = {
            "numpy": ("ndarray", "dtype"),
            "numpy._core.multiarray": ("_reconstruct", "scalar"),
            "numpy._core.numeric": ("_frombuffer",),
            "copyreg": ("_reconstructor",),
            "builtins": ("object", "set"),
            "_codecs": ("encode",),
        }
        renamed = {"copy_reg": "copyreg", "__builtin__": "builtins"}
        module = renamed.get(module, module).replace("numpy.core", "numpy._core")
        if name not in allowed.get(module, ()):
            raise SkelightError(f"it asks for {module}.{name}, which no body model needs")
        return super().find_class(module, name)


def _as_array(value: Any) -> np.ndarray:
    if not isinstance(value, _Held):
        return np.asarray(value)
    if "indptr" not in (state := value.state):
        return np.asarray(state["x"])
    columns = state["data"], state["indices"], state["indptr"]
    return scipy.sparse.csc_array(columns, state.get("_shape") or state["shape"]).toarray()
