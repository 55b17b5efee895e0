"""EHF (Pavlakos et al. 2019): SMPL-X fitted to 100 scans of one man."""

from skelight.bodies.smpl import find_model
from skelight.io import read

from .items import Item, Loaded
from .registered import RegisteredBodies, labelled_mesh


class EHF(RegisteredBodies):
    """The files `NN_align.ply`. Joints are regressed from their vertices."""

    title = "EHF"
    obtain = "register at smpl-x.is.tue.mpg.de, and unpack EHF from its downloads there."

    def listed(self) -> list[Item]:
        files = sorted(self.files("*_align.ply"), key=lambda file: (len(file.name), file.name))
        model = find_model(self.models, "male", vertices=len(read(files[0]).points))
        return [Item(f"ehf/{file.stem}", "ehf", (file, model)) for file in files]

    def load(self, item: Item) -> Loaded:
        return labelled_mesh(item.files[1], read(item.files[0]).points)
