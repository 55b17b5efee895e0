"""What a point is."""

from enum import IntEnum


class Label(IntEnum):
    """`WOOD` is anything with an axis: a stem, a limb, a pipe. `GROUND` includes pots."""

    WOOD = 0
    LEAF = 1
    GROUND = 2
    STRAY = 3
