"""Draws a generated scan with fused arms, and its rig in a clip: `SCRIPT CLIP PICTURE.png`."""

import io
import sys

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from PIL import Image

import skelight
from skelight.bodies import armature
from skelight.bodies.rotations import from_vectors
from skelight.geometry.vectors import unit
from skelight.rigging.skinning import skin_of
from skelight.synthetic.people.mannequin import mannequin
from skelight.viz.colours import body_colours, part_colours

if __name__ == "__main__":
    cloud = skelight.Cloud(*mannequin(0.015))
    found = skelight.extract(cloud, "human", up="y")
    rig, body = found.rig(motion=sys.argv[1]).people[0], found.body
    skin = skin_of(rig, cloud.points, cloud.faces, body.labels, body.point_people == 0)
    weights = (skin.weights[..., None] * np.eye(len(rig.heads))[skin.bones]).sum(axis=1)
    by_bone = weights @ part_colours(np.arange(len(rig.heads)) + 1)
    panels = {"the scan": (cloud.points, cloud.faces, body_colours(body.labels))}
    panels["the rig at rest"] = skin.vertices, skin.faces, by_bone
    for frame in (8, 16, 24):
        world = from_vectors(np.array([0, 0.9, 0])) @ rig.clips[0].rotations[frame]
        matrices = armature.transforms(rig.heads, world, armature.posed_heads(rig.heads, world))
        panels[f"frame {frame}"] = (
            armature.skin(skin.vertices, weights, matrices),
            skin.faces,
            by_bone,
        )
    figure = Figure(figsize=(10, 4), layout="constrained")
    widths = [np.ptp(vertices[:, 0]) for vertices, _, _ in panels.values()]
    for axes, (title, (vertices, faces, colours)) in zip(
        figure.subplots(1, len(panels), width_ratios=widths), panels.items(), strict=True
    ):
        faces = faces[vertices[faces, 2].mean(axis=1).argsort()]
        a, b, c = vertices[faces.T]
        light = 0.45 + 0.55 * np.abs(unit(np.cross(b - a, c - a)) @ [0.3, 0.4, 0.86])
        shades = light[:, None] * (0.25 + 0.75 * colours[faces].mean(axis=1) / 255)
        axes.add_collection(PolyCollection(vertices[faces, :2], color=shades, linewidths=0.3))
        axes.set(aspect="equal", title=title)
        axes.autoscale()
        axes.axis("off")
    for bone in found.nodes[found.edges]:
        figure.axes[0].plot(*bone[:, :2].T, "k.-", linewidth=1.2)
    figure.savefig(drawn := io.BytesIO(), dpi=100)
    Image.open(drawn).convert("RGB").quantize(256).save(sys.argv[2], optimize=True)
