"""Whether `classify` names a raw mesh as it names that shape's prepared cloud: `SCRIPT DATA`."""

import sys
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation
from skelight.datamodules import ModelNet40
from timing import header, row

import skelight

if __name__ == "__main__":
    data, rng = Path(sys.argv[1]), np.random.default_rng(0)
    clouds = ModelNet40(root=str(data / "modelnet40"))
    items = {item.id: item for split in clouds.find().values() for item in split}
    answers = []
    for file in sorted(data.glob("modelnet_off/*/*/*.off")):
        mesh, item = skelight.read(file), items[file.stem]
        heading = Rotation.from_euler("z", rng.uniform(0, 2 * np.pi))
        turned = skelight.Cloud(heading.apply(mesh.points), mesh.faces)
        forms = (clouds.load(item).cloud, "y"), (mesh, "z"), (turned, "z")
        answers.append([item.category, *(skelight.classify(*form)[0][0] for form in forms)])
    true, of_cloud, *of_meshes = np.array(answers).T
    header(f"{len(true)} meshes", "agrees with the cloud", "is right")
    for name, found in zip(("as saved", "at a random heading"), of_meshes, strict=True):
        row(name, *(f"{100 * np.mean(found == other):.1f} %" for other in (of_cloud, true)))
