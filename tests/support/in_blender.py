"""Run by Blender: `blender -b -P in_blender.py -- FILE...` leaves what it made of each in FILE.npz.

That holds the bones' names, and their heads and any vertices at rest and in each frame of the first
animation, all with Y up.
"""

import sys
from io import StringIO
from pathlib import Path

import numpy as np

np.bool = bool  # the glTF importer of Blender 3.4 predates NumPy 1.24
Y_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


def state(bpy, rig):
    graph = bpy.context.evaluated_depsgraph_get()
    vertices = [np.empty((0, 3))]
    for thing in bpy.data.objects:
        if thing.type == "MESH" and thing.modifiers:
            mesh = thing.evaluated_get(graph).to_mesh()
            vertices.append(np.empty((len(mesh.vertices), 3)))
            mesh.vertices.foreach_get("co", vertices[-1].ravel())
    heads = [rig.matrix_world @ bone.head for bone in rig.evaluated_get(graph).pose.bones]
    return np.array(heads) @ Y_UP, np.vstack(vertices) @ Y_UP


def read(bpy, file):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.render.fps = 10
    if file.endswith(".bvh"):
        from io_anim_bvh import import_bvh

        # It asks for the mode rU, which Python 3.11 dropped.
        import_bvh.open = lambda path, mode: StringIO(Path(path).read_text())
        bpy.ops.import_anim.bvh(filepath=file)
    else:
        bpy.ops.import_scene.gltf(filepath=file)
    (rig,) = (thing for thing in bpy.data.objects if thing.type == "ARMATURE")
    rig.data.pose_position = "REST"
    states = [state(bpy, rig)]
    rig.data.pose_position = "POSE"
    first, last = map(round, rig.animation_data.action.frame_range)
    for frame in range(first, last + 1):
        bpy.context.scene.frame_set(frame)
        states.append(state(bpy, rig))
    heads, vertices = zip(*states, strict=True)
    names = [bone.name for bone in rig.pose.bones]
    np.savez(
        f"{file}.npz",
        names=names,
        heads=heads,
        vertices=np.float32(vertices),
        images=len(bpy.data.images),
    )


if __name__ == "__main__":
    import bpy

    for file in sys.argv[sys.argv.index("--") + 1 :]:
        read(bpy, file)
