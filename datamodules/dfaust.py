"""Dynamic FAUST (Bogo et al. 2017): its registrations, or its edition in AMASS."""

import h5py

from skelight.bodies.smpl import find_model
from skelight.errors import error_context, unreadable_as

from .amass import AMASS
from .items import Item, Loaded
from .registered import labelled_mesh

_REGISTRATIONS = "registrations_[mf].hdf5"


class DFaust(AMASS):
    """`registrations_m.hdf5` and `registrations_f.hdf5`; without them, AMASS's clips."""

    title = "DFaust"
    obtain = "register at dfaust.is.tue.mpg.de, and put registrations_{m,f}.hdf5 there."

    def listed(self) -> list[Item]:
        if not (archives := sorted(self.root.rglob(_REGISTRATIONS))):
            return super().listed()
        items = []
        for path in archives:
            with error_context(path), unreadable_as("HDF5"), h5py.File(path) as file:
                sizes = {name: file[name].shape for name in file if name != "faces"}
            for name, (vertices, _, frames) in sizes.items():
                gender = "male" if path.stem.endswith("m") else "female"
                files = path, find_model(self.models, gender, vertices=vertices)
                clip = name.replace("_", "/", 1)
                items += [Item(f"{clip}-{n}", "dfaust", files, (n, name)) for n in range(frames)]
        return items

    def load(self, item: Item) -> Loaded:
        if not item.files[0].match(_REGISTRATIONS):
            return super().load(item)
        with unreadable_as("HDF5"), h5py.File(item.files[0]) as file:
            return labelled_mesh(item.files[1], file[item.key[1]][..., item.key[0]].astype(float))
