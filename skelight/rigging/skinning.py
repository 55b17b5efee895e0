"""Binding one person's share of a mesh or a cloud to their bones."""

from dataclasses import dataclass

import numpy as np

from skelight.bodies import joints as tree
from skelight.bodies import parts
from skelight.geometry.surface import Surface, vertex_normals
from skelight.geometry.vectors import unit
from skelight.rigging.contacts import find_contacts
from skelight.rigging.cutting import close_cuts, separate
from skelight.rigging.inverse_skinning import inverse_skinning
from skelight.rigging.label_cleanup import clean_labels
from skelight.rigging.rig import PersonRig
from skelight.rigging.skin_weights import owning_bones, skin_weights

INFLUENCES = 4
_WELD = 1e-5  # of the bones' total length


@dataclass
class Skin:
    """A mesh in the T-pose, bound to a rig. With nothing to cut, it has the input's own topology.

    Attributes:
        vertices: (V, 3).
        sources: (V,) the input vertex whose colour and texture coordinates each one has.
        faces: (F, 3), or None for a cloud. The caps of any cuts come last.
        linear: (V, 3, 3) what took directions around each vertex to the T-pose.
        cap_normals: (V, 3) for the vertices of caps, and zero for all others.
        corrective: (V, 3) a blend shape, which is added before skinning to give the scanned pose.
        bones: (V, 4).
        weights: (V, 4), which sum to 1.
    """

    vertices: np.ndarray
    sources: np.ndarray
    faces: np.ndarray | None
    linear: np.ndarray
    cap_normals: np.ndarray
    corrective: np.ndarray
    bones: np.ndarray
    weights: np.ndarray


def skin_of(
    rig: PersonRig,
    points: np.ndarray,
    faces: np.ndarray | None,
    labels: np.ndarray,
    is_own: np.ndarray,
    flat_caps: bool = False,
) -> Skin:
    """Skin the `points` (N, 3) that `is_own` (N,) marks as this person's, by their part `labels`.

    Fused limbs are cut apart, and both sides closed. With `flat_caps` each triangle of a cap takes
    all its colour from one vertex, since texture coordinates cannot be interpolated across a hole.
    """
    joints, is_kept = rig.joints[0], None if faces is None else is_own[faces].all(axis=1)
    surface = Surface(points, faces, _WELD * tree.bone_lengths(joints).sum())
    node_of, labels = surface.node_of, labels[surface.firsts]
    removed = np.empty((0, 3), int)
    if not is_own.all():
        surface, node_of, rows, removed = _restricted(surface, is_own, is_kept)
        labels = labels[rows]
    labels, bends = clean_labels(surface, labels, joints, rig.radii)
    owners, originals = owning_bones(surface.points, labels, rig), np.arange(len(labels))
    sources, nodes = np.flatnonzero(is_own), node_of[is_own]
    cap_faces, skin_faces = np.empty((0, 3), int), None
    if faces is not None and surface.faces is not None:
        contacts, owners = find_contacts(surface, rig, owners, bends)
        if len(contacts):
            cut, originals, sides = separate(
                surface.faces, contacts, owners, rig.layout.limbs[owners]
            )
            surface, labels, owners = (
                Surface(surface.points[originals], cut),
                labels[sides],
                owners[sides],
            )
        assert surface.faces is not None
        corner_sources, corner_nodes = faces[is_kept], surface.faces
        if len(contacts) or len(removed):
            caps = close_cuts(surface.points, surface.faces, originals, removed)
            taken = corner_sources.ravel()[
                caps.corners[:, [0, 0, 0]] if flat_caps else caps.corners
            ]
            cap_faces, corner_sources = caps.faces, np.vstack([corner_sources, taken])
            corner_nodes = np.vstack([corner_nodes, cap_faces])
            keys, skin_faces = np.unique(
                corner_sources * len(labels) + corner_nodes, return_inverse=True
            )
            sources, nodes = np.divmod(keys, len(labels))
        else:
            skin_faces = (np.cumsum(is_own) - 1)[corner_sources]
    weights = skin_weights(surface, rig, owners, parts.LIMB_OF[labels])
    order = np.argpartition(-weights, INFLUENCES, axis=1)
    # Subtracting the largest weight that must go fades a bone out; dropping it would tear.
    weights = (weights - 0.999 * np.take_along_axis(weights, order[:, [INFLUENCES]], axis=1)).clip(
        0
    )
    np.put_along_axis(weights, order[:, INFLUENCES:], 0, axis=1)
    weights /= weights.sum(axis=1, keepdims=True)
    rest, linear, corrective = inverse_skinning(surface, rig, weights)
    cap_normals, bones = np.zeros_like(rest), order[:, :INFLUENCES]
    if len(cap_faces):
        cap_normals[cap_faces] = unit(vertex_normals(rest, corner_nodes))[cap_faces]
    weights = np.take_along_axis(weights, bones, axis=1)
    return Skin(
        vertices=rest[nodes],
        sources=sources,
        faces=skin_faces,
        linear=linear[nodes],
        cap_normals=cap_normals[nodes],
        corrective=corrective[nodes],
        bones=np.where(weights > 0, bones, 0)[nodes],
        weights=weights[nodes],
    )


def _restricted(
    surface: Surface, is_own: np.ndarray, is_kept: np.ndarray | None
) -> tuple[Surface, np.ndarray, np.ndarray, np.ndarray]:
    """The part of a surface with the input vertices `is_own` and the faces `is_kept`.

    Also returns each input vertex's node in it, its nodes' rows in `surface`, and the faces (R, 3)
    that were removed from its rim, with -1 for their corners outside it.
    """
    rows = np.unique(surface.node_of[is_own])
    renumbered = np.full(len(surface.points), -1)
    renumbered[rows] = np.arange(len(rows))
    faces, removed = None, np.empty((0, 3), int)
    if surface.faces is not None and is_kept is not None:
        faces, removed = renumbered[surface.faces[is_kept]], renumbered[surface.faces[~is_kept]]
        removed = removed[(removed >= 0).sum(axis=1) > 1]
    return Surface(surface.points[rows], faces), renumbered[surface.node_of], rows, removed
