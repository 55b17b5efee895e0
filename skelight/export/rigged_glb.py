"""The user's own mesh in a T-pose, with a skin and animations, as binary glTF."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from scipy.spatial import KDTree

from skelight.bodies import armature
from skelight.bodies.rotations import as_rotation
from skelight.core.cloud import Cloud
from skelight.errors import LeftOutWarning
from skelight.geometry.vectors import unit
from skelight.io.gltf import Glb
from skelight.io.meshes import placed_parts
from skelight.rigging.rig import Clip, RigData
from skelight.rigging.skinning import skin_of


def write_rigged_glb(rig: RigData, cloud: Cloud | None, path: Path) -> None:
    """The animation `scan` holds the scanned pose, standing at the origin."""
    glb, layout = Glb() if cloud is None else _skinned(rig, cloud), rig.layout
    meshes = [
        {"name": m["name"], "mesh": n, "skin": 0} for n, m in enumerate(glb.tree.get("meshes", []))
    ]
    axes, parents, count = layout.axes, layout.parents, len(layout.parents)
    offsets = ((rig.heads - rig.heads[parents])[:, None] @ axes[parents])[:, 0]
    offsets[0] = rig.heads[0]
    rests = as_rotation(armature.to_local(axes, parents)).as_quat()
    bones = [
        {"name": name, "translation": offsets[bone].tolist(), "rotation": rests[bone].tolist()}
        | ({"children": children} if (children := np.flatnonzero(parents == bone).tolist()) else {})
        for bone, name in enumerate(layout.names)
    ]
    binds = np.tile(np.eye(4), (count, 1, 1))
    binds[:, :3] = armature.transforms(rig.heads, axes.mT, np.zeros((count, 3)))
    (*motions, scan), first = rig.clips, rig.posed[0]
    origin = np.array([first[0, 0], first[:, 1].min() - rig.heads[:, 1].min(), first[0, 2]])
    clips = [*motions, replace(scan, path=scan.path - origin)]
    skin = {"joints": list(range(count)), "skeleton": 0, "inverseBindMatrices": glb.add(binds.mT)}
    animations = [_animation(glb, rig, clip) for clip in clips]
    glb.tree |= {
        "nodes": [*bones, {"name": "Armature", "children": [0]}, *meshes],
        "scene": 0,
        "scenes": [{"nodes": list(range(count, count + 1 + len(meshes)))}],
        "skins": [skin],
        "animations": animations,
    }
    path.write_bytes(bytes(glb))


def _skinned(rig: RigData, cloud: Cloud) -> Glb:
    skin, scene = skin_of(rig, cloud), trimesh.Scene()
    start, rows_of = 0, dict[str, np.ndarray]()
    for name, part, placement in placed_parts(_appearance(cloud)):
        points = trimesh.transform_points(part.vertices, placement)
        rows = np.arange(start, start := start + len(points))
        if not np.array_equal(cloud.points[rows[0] : start], points):
            rows = KDTree(cloud.points).query(np.nan_to_num(points))[1]
        name = trimesh.util.unique_name(Path(name).stem or "body", rows_of)
        rows_of[name] = rows
        remade = _remade(part, skin.vertices[rows], skin.turns[rows] @ placement[:3, :3])
        scene.add_geometry(remade, geom_name=name)
    glb = Glb(trimesh.exchange.gltf.export_glb(scene, include_normals=True))
    for mesh in glb.tree["meshes"]:
        rows = rows_of[mesh["name"]]
        mesh |= {"weights": [0.0], "extras": {"targetNames": ["scan"]}}
        mesh["primitives"][0]["targets"] = [
            {"POSITION": glb.add(skin.creases[rows], per_vertex=True)}
        ]
        mesh["primitives"][0]["attributes"] |= {
            "JOINTS_0": glb.add(skin.bones[rows], "u1", per_vertex=True),
            "WEIGHTS_0": glb.add(skin.weights[rows], per_vertex=True),
        }
    return glb


def _appearance(cloud: Cloud) -> Any:
    """Our own PLY reader takes only the geometry, so trimesh fetches colours and textures."""
    if cloud.scene is not None:
        return cloud.scene
    if cloud.path is not None and cloud.path.suffix.lower() == ".ply":
        try:
            return trimesh.load_scene(cloud.path, process=False)
        except ValueError as error:
            warnings.warn(f"its colours are left out: {error}", LeftOutWarning, stacklevel=2)
    bare: Any = trimesh.PointCloud(cloud.points)
    if cloud.faces is not None:
        bare = trimesh.Trimesh(cloud.points, cloud.faces, process=False)
    return trimesh.Scene({"body": bare})


def _remade(part: Any, vertices: np.ndarray, linear: np.ndarray) -> Any:
    """The part at new vertices, around each of which space has changed by `linear` (V, 3, 3)."""
    if not isinstance(part, trimesh.Trimesh):
        colours = getattr(part, "colors", ())
        return trimesh.PointCloud(vertices, colours if len(colours) == len(vertices) else None)
    visual: Any = (
        part.visual and part.visual.copy()
    )  # copied images are stored as PNG, so JPEG loses nothing more
    if isinstance(
        material := getattr(visual, "material", None), trimesh.visual.material.SimpleMaterial
    ):
        visual.material = material.to_pbr()
        visual.material.metallicFactor = 0.0  # glTF's default is bare metal
        if material.image is not None:
            visual.material.baseColorFactor = None
    normals = unit(
        np.linalg.solve(linear.mT, np.nan_to_num(part.vertex_normals)[..., None])[..., 0]
    )
    normals[np.vecdot(normals, normals) < 0.5] = 0, 1, 0
    faces = part.faces[:, ::-1] if np.linalg.det(linear[0]) < 0 else part.faces
    return trimesh.Trimesh(vertices, faces, vertex_normals=normals, visual=visual, process=False)


def _animation(glb: Glb, rig: RigData, clip: Clip) -> dict[str, Any]:
    local = armature.to_local(clip.rotations @ rig.layout.axes, rig.layout.parents)
    turns = as_rotation(local).as_quat().reshape(*local.shape[:2], 4)
    # Of the two quaternions of a rotation, keep to the one nearer the frame before.
    turns[1:] *= np.cumprod(np.where(np.vecdot(turns[1:], turns[:-1]) < 0, -1, 1), axis=0)[
        ..., None
    ]
    tracks = [
        (0, "translation", clip.path),
        *((b, "rotation", own) for b, own in enumerate(turns.swapaxes(0, 1))),
    ]
    creased = np.full(len(turns), clip.name == "scan" and len(turns) == 1)
    tracks += [
        (len(rig.heads) + 1 + n, "weights", creased) for n in range(len(glb.tree.get("meshes", ())))
    ]
    times = glb.add(np.arange(len(turns)) / clip.fps)
    return {
        "name": clip.name,
        "samplers": [{"input": times, "output": glb.add(values)} for _, _, values in tracks],
        "channels": [
            {"sampler": n, "target": {"node": bone, "path": target}}
            for n, (bone, target, _) in enumerate(tracks)
        ],
    }
