"""The kinematic skeleton paper's mix of data sets (its Table 1)."""

from dataclasses import replace
from typing import Any

from .amass import CMU, DanceDB
from .dfaust import DFaust
from .ehf import EHF
from .items import Item, Loaded
from .kids import Kids
from .registered import RegisteredBodies

_FRAMES = {DFaust: 773, EHF: 100, CMU: 1199, Kids: 32, DanceDB: 200}


class BodyMix(RegisteredBodies):
    """DFaust, EHF, CMU and Kids, in the paper's numbers. DanceDB is only ever tested on.

    Each is split by itself, and is a category, so `test/mpjpe_mm/dancedb` is the paper's figure.

    Args:
        root: the folder with the folders `dfaust`, `ehf`, `cmu`, `kids` and `dancedb`.
        kids_labels: see `Kids`.
    """

    def __init__(
        self, root: str = "data", kids_labels: str | None = "model", **kwargs: Any
    ) -> None:
        super().__init__(root=root, **kwargs)
        self.sources: dict[str, RegisteredBodies] = {}
        for kind, frames in _FRAMES.items():
            name, own = kind.__name__.lower(), {"labels": kids_labels} if kind is Kids else {}
            self.sources[name] = kind(
                root=str(self.root / name), models=str(self.models), frames=frames, **own
            )

    def find(self) -> dict[str, list[Item]]:
        each = {
            name: [replace(item, id=f"{name}-{item.id}") for item in source.chosen()]
            for name, source in self.sources.items()
        }
        unseen = each.pop("dancedb")
        found = [self.split(items) for items in each.values()] + [{"test": unseen}]
        return {name: [i for own in found for i in own.get(name, [])] for name in found[0]}

    def load(self, item: Item) -> Loaded:
        return self.sources[item.category].load(item)
