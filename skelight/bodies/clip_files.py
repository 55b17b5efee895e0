"""Reading motion clips from BVH, glTF, FBX and CMU's AMC."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.interpolate import CubicHermiteSpline, make_interp_spline
from scipy.spatial.transform import Rotation, Slerp

from skelight.bodies import cmu
from skelight.bodies.animation import Animation, affine
from skelight.errors import SkelightError, error_context, unreadable_as
from skelight.io.fbx import open_fbx
from skelight.io.gltf_document import GltfDocument

_SAMPLING_RATES = (24, 120)  # the least and the most at which keyframes are sampled
_GLTF_DEFAULTS = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}


def read_animations(path: Path) -> list[Animation]:
    """Every animation in a file. A lone one is named after the file."""
    with error_context(path):
        if (reader := _READERS.get(path.suffix.lower())) is None:
            raise SkelightError(f"a clip must be one of {', '.join(_READERS)}")
        with unreadable_as(path.suffix[1:].upper()):
            found = reader(path)
        if not found:
            raise SkelightError("it holds no animation")
    return [replace(a, name=a.name if a.name and len(found) > 1 else path.stem) for a in found]


def files_of(path: Path) -> list[Path]:
    """The files whose bytes make up a clip."""
    if path.suffix.lower() == ".gltf":
        return [path, *sorted(path.parent.glob("*.bin"))]
    return [path, cmu.skeleton_file(path)] if path.suffix.lower() == ".amc" else [path]


def _read_bvh(path: Path) -> list[Animation]:
    """Any joint may have any channels, in any order. A position replaces the joint's offset."""
    text = path.read_text("utf-8-sig", errors="replace")
    hierarchy, motion = re.split(r"(?i)\bMOTION\s+(?=Frames)", text, maxsplit=1)
    names, parents, offsets, channels, stack = [], [], [], list[list[str]](), [-1]
    for word, rest in re.findall(r"([{}]|\w+)([^{}\n]*)", hierarchy):
        if word.upper() in ("ROOT", "JOINT", "END"):
            names.append(rest.strip())
            parents.append(stack[-1])
            channels.append([])
        elif word == "{":
            stack.append(len(names) - 1)
        elif word == "}":
            stack.pop()
        elif word.upper() == "OFFSET":
            offsets.append(np.array(rest.split(), float))
        elif word.upper() == "CHANNELS":
            channels[-1] = rest.upper().split()[1:]
    _, count, _, _, seconds, *numbers = motion.replace(":", " ").split()
    width = sum(map(len, channels))
    if len(numbers) < int(count) * width:
        raise SkelightError(f"it has fewer than its {count} frames; is the file cut off?")
    columns = iter(np.array(numbers[: int(count) * width], float).reshape(-1, width).T)
    rest_pose = affine(np.array(offsets), Rotation.identity(len(names)))
    frames = np.tile(rest_pose, (int(count), 1, 1, 1))
    for joint, own in enumerate(channels):
        for channel, values in zip(own, columns, strict=False):
            axis = "XYZ".index(channel[0])
            if channel.endswith("POSITION"):
                frames[:, joint, axis, 3] = values
            elif channel.endswith("ROTATION"):
                about_axis = Rotation.from_rotvec(np.outer(values, np.eye(3)[axis]), degrees=True)
                frames[:, joint, :3, :3] @= about_axis.as_matrix()
    fps = round(1 / float(seconds), 2)
    return [Animation.from_local("", names, np.array(parents), rest_pose, frames, fps)]


def _read_gltf(path: Path) -> list[Animation]:
    document, found = GltfDocument(path), []
    nodes, rest = document.tree.get("nodes", []), document.local_matrices
    names = [node.get("name", "") for node in nodes]
    for animation in document.tree.get("animations", []):
        samplers = {
            (target["node"], target["path"]): animation["samplers"][channel["sampler"]]
            for channel in animation["channels"]
            if "node" in (target := channel["target"]) and target["path"] in _GLTF_DEFAULTS
        }
        if not samplers:
            continue
        times, fps = _frame_times([document.values(s["input"])[:, 0] for s in samplers.values()])
        frames = np.tile(rest, (len(times), 1, 1, 1))
        for node in {node for node, _ in samplers}:
            values = {
                name: _sample(document, samplers[node, name], times)
                if (node, name) in samplers
                else np.tile(nodes[node].get(name, default), (len(times), 1)).astype(float)
                for name, default in _GLTF_DEFAULTS.items()
            }
            rotations = Rotation.from_quat(values["rotation"])
            frames[:, node] = affine(values["translation"], rotations, values["scale"])
        name = animation.get("name", "")
        found.append(Animation.from_local(name, names, document.parents, rest, frames, fps))
    return found


def _frame_times(keys: list[np.ndarray]) -> tuple[np.ndarray, float]:
    """Evenly spaced times that fall on the keys of the densest track, and their rate."""
    densest, (least, most) = max(keys, key=len), _SAMPLING_RATES
    rate = (len(densest) - 1) / float(np.ptp(densest)) if np.ptp(densest) else least
    fps = round(min(rate * np.ceil(least / rate - 1e-3), most), 3)
    start, end = min(map(np.min, keys)), max(map(np.max, keys))
    return start + np.arange(round((end - start) * fps) + 1) / fps, fps


def _sample(document: GltfDocument, sampler: dict[str, Any], times: np.ndarray) -> np.ndarray:
    """(T, 3 or 4) a track's values, interpolated as the glTF specification says."""
    keys = document.values(sampler["input"])[:, 0].astype(float)
    values = document.values(sampler["output"]).astype(float)
    times, mode = times.clip(keys[0], keys[-1]), sampler.get("interpolation", "LINEAR")
    if mode == "CUBICSPLINE":
        arriving, values, leaving = values[::3], values[1::3], values[2::3]
    if mode == "STEP" or len(keys) == 1:
        return values[keys.searchsorted(times + 1e-5, "right") - 1]
    if mode == "CUBICSPLINE":
        spans = np.stack([keys[:-1], keys[1:]], axis=1)
        sampled, rows = np.empty((len(times), values.shape[1])), keys[1:-1].searchsorted(times)
        for n in np.unique(rows):
            curve = CubicHermiteSpline(spans[n], values[n : n + 2], [leaving[n], arriving[n + 1]])
            sampled[rows == n] = curve(times[rows == n])
        return sampled
    if values.shape[1] == 4:
        return Slerp(keys, Rotation.from_quat(values))(times).as_quat()
    return make_interp_spline(keys, values, 1)(times)


def _read_fbx(path: Path) -> list[Animation]:
    with open_fbx(path, ignore_geometry=True, ignore_embedded=True) as scene:
        nodes, found = list(scene.nodes), []
        names = [node.name for node in nodes]
        parents = np.array([-1 if n.parent is None else n.parent.typed_id for n in nodes])
        rest = _fbx_matrices([node.local_transform for node in nodes])
        fps = scene.settings.frames_per_second
        for stack in scene.anim_stacks:
            if not any(len(layer.anim_values) for layer in stack.layers):
                continue  # exporters often leave an empty one beside the real one
            start, end, curves = stack.time_begin, stack.time_end, stack.anim
            if end <= start:  # the file states no range
                end = max((curve.max_time for curve in scene.anim_curves), default=start)
            frames = [
                _fbx_matrices([node.evaluate_transform(curves, time) for node in nodes])
                for time in (start + np.arange(round((end - start) * fps) + 1) / fps).tolist()
            ]
            name = stack.name.rpartition("|")[2]
            found.append(Animation.from_local(name, names, parents, rest, np.array(frames), fps))
    return found


def _fbx_matrices(transforms: list[Any]) -> np.ndarray:
    translations, quaternions, scales = (
        np.array([getattr(own, name) for own in transforms]) for name in _GLTF_DEFAULTS
    )
    return affine(translations, Rotation.from_quat(quaternions), scales)


_READERS: dict[str, Callable[[Path], list[Animation]]] = {
    ".bvh": _read_bvh,
    ".glb": _read_gltf,
    ".gltf": _read_gltf,
    ".fbx": _read_fbx,
    ".amc": lambda path: [cmu.read_animation(path)],
}
