"""Draws docs/person.png, a generated scan and its rig in a clip: `SCRIPT CLIP.amc PICTURE.png`."""

import sys

import numpy as np
import trimesh
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

import skelight
from skelight.bodies import armature
from skelight.bodies.rotations import from_vectors
from skelight.geometry.vectors import unit
from skelight.rigging.skinning import skin_of
from skelight.synthetic.people.body_bank import make_body_bank
from skelight.synthetic.people.outfits import dress
from skelight.synthetic.people.person import Person
from skelight.synthetic.people.poses import random_pose
from skelight.viz.colours import body_colours, part_colours

if __name__ == "__main__":
    rng = np.random.default_rng(4)
    bank = make_body_bank(rng, 8)
    person = Person(bank, int(np.abs(np.ptp(bank.vertices[..., 1], axis=1) - 1.75).argmin()))
    dress(rng, person, street_clothes=True)
    posed = person.posed(random_pose(rng, *person.t_posed(), np.empty(0)), np.full(2, 0.3))
    cloud = skelight.Cloud(*trimesh.remesh.subdivide(posed.vertices, posed.faces))
    found = skelight.extract(cloud, "human", up="y")
    rig = found.rig(motion=sys.argv[1])
    skin, dance = skin_of(rig, cloud), rig.clips[0].rotations
    weights = (skin.weights[..., None] * np.eye(len(rig.heads))[skin.bones]).sum(axis=1)
    by_bone = weights @ part_colours(np.arange(len(rig.heads)) + 1)
    panels = {"the scan": (cloud.points, body_colours(found.body.labels))}
    panels["the rig at rest"] = skin.vertices, by_bone
    for frame in np.linspace(0, len(dance) - 1, 5).astype(int)[1:-1]:
        world = (
            from_vectors(np.array([0, np.arctan2(*dance[frame, 0, [2, 0], 0]), 0])) @ dance[frame]
        )
        matrices = armature.transforms(rig.heads, world, armature.posed_heads(rig.heads, world))
        panels[f"the clip's frame {frame}"] = (
            armature.skin(skin.vertices, weights, matrices),
            by_bone,
        )
    figure = Figure(figsize=(13, 4.2), layout="constrained")
    widths = [np.ptp(vertices[:, 0]) for vertices, _ in panels.values()]
    for axes, (title, (vertices, colours)) in zip(
        figure.subplots(1, len(panels), width_ratios=widths), panels.items(), strict=True
    ):
        faces = cloud.faces[vertices[cloud.faces, 2].mean(axis=1).argsort()]
        a, b, c = vertices[faces.T]
        light = 0.45 + 0.55 * np.abs(unit(np.cross(b - a, c - a)) @ [0.3, 0.4, 0.86])
        shades = light[:, None] * (0.25 + 0.75 * colours[faces].mean(axis=1) / 255)
        axes.add_collection(PolyCollection(vertices[faces, :2], color=shades, linewidths=0.2))
        axes.set(aspect="equal", title=title)
        axes.autoscale()
        axes.axis("off")
    for bone in found.nodes[found.edges]:
        figure.axes[0].plot(*bone[:, :2].T, "k.-", linewidth=1.2)
    figure.savefig(sys.argv[2], dpi=100)
