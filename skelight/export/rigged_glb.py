"""The user's own mesh in a T-pose, with a skin and animations, as binary glTF."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from skelight.bodies import armature
from skelight.bodies.rotations import as_rotation
from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.export.rigged_appearance import Appearance
from skelight.geometry.vectors import unit
from skelight.io.gltf import Glb
from skelight.rigging.retargeting import Clip
from skelight.rigging.rig import SCAN, PersonRig, RigData
from skelight.rigging.skinning import Skin, skin_of

_POINTS, _TRIANGLES = 0, 4


def write_rigged_glb(rig: RigData, cloud: Cloud | None, path: Path) -> None:
    """Each person gets an armature and a skin, and each clip is one animation of all of them.

    The animation `scan` holds the scanned pose. The group stands around the origin.
    """
    glb, meshes = Glb(), [list[dict[str, Any]]() for _ in rig.people]
    glb.tree |= {"nodes": [], "skins": [], "scene": 0, "scenes": [{"nodes": []}]}
    glb.tree["animations"] = [
        {"name": clip.name, "samplers": [], "channels": []} for clip in rig.people[0].clips
    ]
    if cloud is not None:
        meshes = _skinned_meshes(glb, rig, cloud)
    middle = np.mean([person.standpoint for person in rig.people], axis=0)
    for number, person in enumerate(rig.people):
        prefix = f"person{number + 1}:" if number else ""
        _add_person(glb, person, prefix, person.standpoint - middle, meshes[number])
    path.write_bytes(bytes(glb))


def _add_person(
    glb: Glb, rig: PersonRig, prefix: str, position: np.ndarray, meshes: list[dict[str, Any]]
) -> None:
    layout, nodes = rig.layout, glb.tree["nodes"]
    axes, parents, count, root = layout.axes, layout.parents, len(layout.parents), len(nodes)
    offsets = ((rig.heads - rig.heads[parents])[:, None] @ axes[parents])[:, 0]
    offsets[0] = rig.heads[0]
    rests = as_rotation(armature.to_local(axes, parents)).as_quat()
    for bone, name in enumerate(layout.names):
        nodes.append({"name": prefix + name, "translation": offsets[bone].tolist()})
        nodes[-1]["rotation"] = rests[bone].tolist()
        if children := (root + np.flatnonzero(parents == bone)).tolist():
            nodes[-1]["children"] = children
    nodes.append({"name": f"{prefix}Armature", "children": [root], "translation": [*position]})
    for mesh in meshes:
        glb.tree.setdefault("meshes", []).append(mesh)
        indices = {"mesh": len(glb.tree["meshes"]) - 1, "skin": len(glb.tree["skins"])}
        nodes.append({"name": prefix + mesh["name"], **indices})
    glb.tree["scenes"][0]["nodes"] += range(root + count, len(nodes))
    binds = np.tile(np.eye(4), (count, 1, 1))
    binds[:, :3] = armature.transforms(rig.heads, axes.mT, np.zeros((count, 3)))
    joints = list(range(root, root + count))
    glb.tree["skins"].append(
        {"joints": joints, "skeleton": root, "inverseBindMatrices": glb.add(binds.mT)}
    )
    for animation, clip in zip(glb.tree["animations"], rig.clips, strict=True):
        own = replace(clip, path=clip.path - rig.standpoint) if clip.name == SCAN else clip
        times = glb.add(np.arange(len(clip.path)) / clip.fps)
        for node, target, values in _tracks(rig, own, len(meshes)):
            channel = {"node": root + node, "path": target}
            animation["channels"].append({"sampler": len(animation["samplers"]), "target": channel})
            animation["samplers"].append({"input": times, "output": glb.add(values)})


def _tracks(rig: PersonRig, clip: Clip, meshes: int) -> list[tuple[int, str, np.ndarray]]:
    """Each track's node, counted from the person's root; its property; and its values."""
    local = armature.to_local(clip.rotations @ rig.layout.axes, rig.layout.parents)
    quaternions = as_rotation(local).as_quat().reshape(*local.shape[:2], 4)
    # Of the two quaternions of a rotation, keep to the one nearer the frame before.
    signs = np.where(np.vecdot(quaternions[1:], quaternions[:-1]) < 0, -1, 1)
    quaternions[1:] *= np.cumprod(signs, axis=0)[..., None]
    corrective = np.full(len(local), clip.name == SCAN and len(local) == 1)
    return [
        (0, "translation", clip.path),
        *((bone, "rotation", own) for bone, own in enumerate(quaternions.swapaxes(0, 1))),
        *((len(rig.heads) + 1 + mesh, "weights", corrective) for mesh in range(meshes)),
    ]


def _skinned_meshes(glb: Glb, rig: RigData, cloud: Cloud) -> list[list[dict[str, Any]]]:
    """For each person, a glTF mesh for each part of the input that they have a share of."""
    body = rig.frames[0].body
    if body is None or body.labels is None or len(body.labels) != len(cloud.points):
        raise SkelightError("a skin needs a skeleton just extracted from that cloud")
    appearance, rows = Appearance(cloud, glb), np.arange(len(cloud.points))
    if not np.array_equal(cloud.points, appearance.points):
        rows = KDTree(cloud.points).query(appearance.points)[1]
    people = np.zeros(len(rows)) if body.point_people is None else body.point_people[rows]
    points, meshes = appearance.points @ rig.to_rig, []
    for number, person in enumerate(rig.people):
        if not (is_own := (people == number) & appearance.is_finite).any():
            raise SkelightError("none of its vertices lies on the body")
        skin = skin_of(
            person, points, appearance.faces, body.labels[rows], is_own, appearance.has_seams
        )
        skin.linear = skin.linear @ rig.to_rig.T
        found = np.unique(appearance.part_of[skin.sources])
        meshes.append([m for part in found if (m := _mesh(glb, skin, appearance, part))])
    return meshes


def _mesh(glb: Glb, skin: Skin, appearance: Appearance, part: int) -> dict[str, Any] | None:
    """The skin's vertices and faces that came from one part, if it has any."""
    is_in = appearance.part_of[skin.sources] == part
    sources, primitive = skin.sources[is_in], appearance.material(part)
    attributes = {"POSITION": skin.vertices[is_in], "WEIGHTS_0": skin.weights[is_in]}
    if skin.faces is not None:
        faces = (np.cumsum(is_in) - 1)[skin.faces[is_in[skin.faces[:, 0]]]]
        if not len(faces):
            return None
        normals = np.linalg.solve(skin.linear[is_in].mT, appearance.normals[sources, :, None])
        on_caps = skin.cap_normals[is_in]
        normals = unit(np.where(on_caps.any(axis=1, keepdims=True), on_caps, normals[..., 0]))
        normals[np.vecdot(normals, normals) < 0.5] = 0, 1, 0
        attributes["NORMAL"], primitive["indices"] = normals, glb.add_indices(faces)
    accessors = {name: glb.add(values, per_vertex=True) for name, values in attributes.items()}
    accessors["JOINTS_0"] = glb.add(skin.bones[is_in], "u1", per_vertex=True)
    primitive |= {
        "mode": _POINTS if skin.faces is None else _TRIANGLES,
        "attributes": accessors | appearance.attributes(part, sources),
        "targets": [{"POSITION": glb.add(skin.corrective[is_in], per_vertex=True)}],
    }
    own = {"weights": [0.0], "extras": {"targetNames": [SCAN]}}
    return {"name": appearance.names[part], "primitives": [primitive], **own}
