"""The colours of labels, branches, leaves, joints and scales. Each is three bytes of RGB."""

import numpy as np

from skelight.bodies import joints as tree
from skelight.bodies import parts as body_parts
from skelight.core.labels import Label
from skelight.core.skeleton_data import SkeletonData
from skelight.measurements.curves import Measurements


def rgb(*codes: str) -> np.ndarray:
    """(K, 3) from codes such as `#8c510a`."""
    return np.array([list(bytes.fromhex(code[1:])) for code in codes], np.uint8)


def css(colour: np.ndarray) -> str:
    return "#" + bytes(colour).hex()


TRUNK, BARK, MIDRIB, ROOT = rgb("#8c510a", "#b08048", "#1b7837", "#5b21b6")
BRIDGE, UNEXPLAINED, SHEET, CURVE, PALE = rgb("#111111", "#f01e3c", "#f2a33c", "#3274bd", "#cfcfcf")
#: For a person's trunk, left side and right side, and for each row of `joints.LIMBS`.
SIDE_COLOURS = rgb("#5c9c4a", "#2171d6", "#e8701a")
SIDE_OF_LIMB = np.array([0, 1, 2, 1, 2])
#: Scales that rise from low to high (viridis), and that part at zero.
RISING = rgb("#440154", "#3b528b", "#21918c", "#5ec962", "#e5cf1a")
DIVERGING = rgb("#2146c8", "#78a8e0", "#bdbdb0", "#f09858", "#c81e28")
_LABEL_COLOURS = rgb("#969696", "#6ebe6e", "#d6be96", "#3c3c3c")
_GOLDEN = (np.sqrt(5) - 1) / 2  # steps of this share of the hue circle never repeat
_LEAST_HUE_GAP = 0.12


def label_colours(labels: np.ndarray) -> np.ndarray:
    """(N, 3) for each point's `Label`."""
    return _LABEL_COLOURS[labels]


def part_colours(parts: np.ndarray) -> np.ndarray:
    """(N, 3) a dark colour for each number. Part 0, the trunk, is brown, and -1 is a midrib."""
    numbers = np.arange(parts.max(initial=0) + 1)
    return np.vstack([_dark(0.08 + numbers * _GOLDEN, numbers == 0), MIDRIB])[parts]


def leaf_colours(numbers: np.ndarray) -> np.ndarray:
    """(N, 3) a light colour for each leaf's number, and green for foliage that has none (-1)."""
    each = np.arange(numbers.max(initial=0) + 1)
    colours = _from_hsv(0.7 + each * _GOLDEN, 0.45 + 0.12 * (each % 3), 0.94 - 0.08 * (each % 2))
    return np.vstack([colours, _LABEL_COLOURS[Label.LEAF]])[numbers]


def branch_colours(parents: np.ndarray) -> np.ndarray:
    """(B + 1, 3) for branches with these `parents` (B,), each far from its parent's in hue.

    Trunks are brown. The last row is for the branch -1, a midrib.
    """
    hues = (0.08 + np.arange(len(parents)) * _GOLDEN * (parents >= 0)).tolist()
    for branch, parent in enumerate(parents.tolist()):
        if parent >= 0 and abs((hues[branch] - hues[parent] + 0.5) % 1 - 0.5) < _LEAST_HUE_GAP:
            hues[branch] += 0.5
    return np.vstack([_dark(np.array(hues), parents < 0), MIDRIB])


def joint_colours(joints: np.ndarray) -> np.ndarray:
    """(N, 3) by the side of the body that each joint's number lies on."""
    return SIDE_COLOURS[SIDE_OF_LIMB[joints % tree.JOINTS // tree.LIMBS.shape[1]]]


def edge_colours(skeleton: SkeletonData) -> np.ndarray:
    """(E, 3) by branch, by side of the body, or by whether an edge lies in a sheet."""
    if skeleton.survey is not None:
        parents = Measurements(skeleton).branches_columns["parent"]
        return branch_colours(parents)[skeleton.survey.branches]
    if skeleton.body is not None:
        return joint_colours(skeleton.edges[:, 1])
    return np.array([CURVE, SHEET])[1 * np.isin(skeleton.edges, skeleton.faces).all(axis=1)]


def body_colours(labels: np.ndarray) -> np.ndarray:
    """(N, 3) for parts of a body: a colour per joint, paler along its bone, and dark for none."""
    colours = part_colours(body_parts.ENDS[:, 0])
    colours[tree.JOINTS :] = colours[tree.JOINTS :] // 2 + 120
    return np.vstack([colours, _LABEL_COLOURS[Label.STRAY]])[labels]


def darker(colours: np.ndarray) -> np.ndarray:
    """Colours (N, 3) that stand out against the given ones, and still belong with them."""
    return (0.6 * colours).astype(np.uint8)


def on_scale(shares: np.ndarray, scale: np.ndarray = RISING) -> np.ndarray:
    """(N, 3) for `shares` (N,) from 0 to 1, between the evenly spaced colours of a scale."""
    stops = np.linspace(0, 1, len(scale))
    return np.column_stack([np.interp(shares, stops, own) for own in scale.T]).astype(np.uint8)


def _dark(hues: np.ndarray, is_trunk: np.ndarray) -> np.ndarray:
    colours = _from_hsv(hues, np.full(len(hues), 0.85), 0.62 + 0.11 * (np.arange(len(hues)) % 3))
    colours[is_trunk] = TRUNK
    return colours


def _from_hsv(hues: np.ndarray, saturations: np.ndarray, values: np.ndarray) -> np.ndarray:
    sectors = (np.array([5, 3, 1]) + 6 * hues[:, None]) % 6
    lacking = saturations[:, None] * np.minimum(sectors, 4 - sectors).clip(0, 1)
    return (255 * values[:, None] * (1 - lacking)).astype(np.uint8)
