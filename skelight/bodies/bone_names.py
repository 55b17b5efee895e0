"""Matching the bones of other rigs to those of `armature`, by name."""

import re

import numpy as np

from skelight.bodies import armature
from skelight.bodies.animation import lineage
from skelight.errors import SkelightError

_COLUMNS = "Hips Neck Head Shoulder Arm ForeArm Hand UpLeg Leg Foot ToeBase"
# Names in lower case, without their prefix, side and punctuation. "a/b" are the left and the right.
_ROWS = {
    "Mixamo": "hips neck head shoulder arm forearm hand upleg leg foot toebase",
    "Unreal": "pelvis neck01 head clavicle upperarm lowerarm hand thigh calf foot ball",
    "Rigify": "spine spine004 spine006 shoulder upperarm forearm hand thigh shin foot toe",
    "VRM": "hips neck head shoulder upperarm lowerarm hand upperleg lowerleg foot toes",
    "VRoid": "hips neck head shoulder upperarm lowerarm hand upperleg lowerleg foot toebase",
    "CMU": "root lowerneck head clavicle humerus radius hand femur tibia foot toes",
    "Biped": "pelvis neck head clavicle upperarm forearm hand thigh calf foot toe0",
    "Daz": "hip neck head collar shldr forearm hand thigh shin foot toe",
    "SMPL": "pelvis neck head collar shoulder elbow wrist hip knee ankle foot",
    "Biovision": "hips neck head collar shoulder elbow wrist hip knee ankle toe",
    "Kinect": "hipcenter - head - shoulder elbow wrist hip knee ankle foot",
    "Cesium": "torsojoint1 neckjoint1 neckjoint2 - armjoint4/armjoint armjoint3/armjoint2 "
    "armjoint2/armjoint3 legjoint1 legjoint2 legjoint3 legjoint5",
}
_KNOWN = {name for row in _ROWS.values() for name in re.split("[ /]", row)}
_SIDES = {"left": "Left", "l": "Left", "right": "Right", "r": "Right"}
_REQUIRED = np.append(armature.ARMS[:, 1:], armature.LEGS[:, :3])
_HIPS, _NECK, _HEAD = (armature.BONES.index(name) for name in ("Hips", "Neck", "Head"))
_SHOWN = 12


def match_bones(names: list[str], parents: np.ndarray) -> np.ndarray:
    """The node (22,) that drives each bone of the armature, or -1 where the rig has none.

    The naming convention that matches the most bones is used. The spine is found in the hierarchy,
    since rigs give it anything from one bone to five.

    Raises:
        SkelightError: naming the bones of the arms and legs that could not be matched.
    """
    nodes: dict[tuple[str, str], int] = {}
    # Of bones with the same name, the one with the least prefix wins: `hand_l` over `ik_hand_l`.
    for _, node, side, stem in sorted((_parse(name, node) for node, name in enumerate(names))):
        nodes.setdefault((side, stem), node)
    matched = max(
        (_match_row(row, nodes) for row in _ROWS.values()),
        key=lambda found: (np.sum(found[_REQUIRED] >= 0), np.sum(found >= 0)),
    )
    if missing := [armature.BONES[bone] for bone in _REQUIRED if matched[bone] < 0]:
        others = [name for n, name in enumerate(names) if n not in matched and name != "Site"]
        raise SkelightError(
            f"none of its bones matches {', '.join(missing)}. Its unmatched bones are "
            f"{', '.join(others[:_SHOWN]) or 'none'}{', ...' * (len(others) > _SHOWN)}. "
            f"Name them as one of these rigs does: {', '.join(_ROWS)}"
        )
    if matched[_HIPS] < 0:
        matched[_HIPS] = _common_lineage(parents, matched[armature.LEGS[:, 0]])[-1]
    top = matched[_NECK] if matched[_NECK] >= 0 else matched[_HEAD]
    back = lineage(parents, top)[:-1] or _common_lineage(parents, matched[armature.ARMS[:, 1]])
    if spine := [node for node in back if node not in lineage(parents, matched[_HIPS])]:
        matched[1:_NECK] = np.array(spine)[np.linspace(0, len(spine) - 1, 3).round().astype(int)]
    return matched


def _parse(name: str, node: int) -> tuple[int, int, str, str]:
    """A name's count of prefix words, its node, its side, and its longest known ending."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", re.split("[:|]", name)[-1])
    words = [word.lower() for word in words if word != "DEF"]
    if words and words[0] not in _KNOWN and (fused := re.match("(left|right|l|r)(.+)", words[0])):
        words[:1] = fused.groups() if fused[2] in _KNOWN else words[:1]  # as in `lfemur`
    side = next((_SIDES[word] for word in words if word in _SIDES), "")
    words = [word for word in words if word not in _SIDES]
    start = next((n for n in range(len(words)) if "".join(words[n:]) in _KNOWN), len(words))
    return start, node, side, "".join(words[start:])


def _match_row(row: str, nodes: dict[tuple[str, str], int]) -> np.ndarray:
    stems = dict(zip(_COLUMNS.split(), row.split(), strict=True))
    matched = np.full(len(armature.BONES), -1)
    for bone, name in enumerate(armature.BONES):
        side = next((side for side in ("Left", "Right") if name.startswith(side)), "")
        choices = stems.get(name.removeprefix(side), "-").split("/")
        matched[bone] = nodes.get((side, choices[-1 if side == "Right" else 0]), -1)
    return matched


def _common_lineage(parents: np.ndarray, pair: np.ndarray) -> list[int]:
    first, second = (lineage(parents, node) for node in pair)
    return [node for node in first if node in second] or first[:1]
