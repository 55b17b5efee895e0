"""The forest method: from a user's cloud to a skeleton of its trees, if it shows trees."""

import numpy as np
from scipy.spatial import KDTree

from skelight.core.cloud import Cloud
from skelight.core.labels import Label
from skelight.core.options import ExtractOptions
from skelight.core.stand import upright_axes
from skelight.core.survey import POINT_ROWS
from skelight.errors import SkelightError
from skelight.forest.assembly import add_metadata, assemble
from skelight.forest.plot import SET_ASIDE, PointLabels, model_trees, outline, outline_area
from skelight.forest.recognition import inspect
from skelight.forest.settings import ForestSettings
from skelight.geometry.mesh_sampling import sample_surface
from skelight.skeleton import Skeleton

_POINTS_PER_FACE, _MESH_POINTS = 10, (100_000, 2_000_000)


def extract_trees(
    cloud: Cloud, options: ExtractOptions, only_plots: bool = False
) -> Skeleton | None:
    """The skeleton of a plot or of a lone tree, or None if the cloud shows neither.

    A cloud whose one root the user has given is never taken for trees. A lone tree is left to the
    network with `only_plots`, or if it is a mesh, or if the user has labelled it.
    """
    if options.root is not None:
        return None
    if cloud.faces is not None:
        return _from_mesh(cloud, cloud.faces, options)
    settings, classes = ForestSettings(), cloud.attributes.get("classification")
    is_used = (
        np.full(len(cloud.points), True) if classes is None else ~np.isin(classes, [*SET_ASIDE])
    )
    used = cloud.points if is_used.all() else cloud.points[is_used]
    view = inspect(used, options.up or cloud.up, not (options.up or cloud.crs), settings)
    if (stems := view.stems) is None:
        return None
    only_plots = only_plots or options.labels is not None
    if view.is_canopy_alone(classes is not None) and not only_plots:
        raise SkelightError(
            "it shows crowns over the ground but no stem, as a scan from the air does; "
            "trees are modelled only from their stems. For a single plant, give its --root"
        )
    if not (view.is_plot or (not only_plots and view.is_tree(options.tree))):
        return None
    trees, labels = model_trees(used[:, upright_axes(view.up)], stems, settings)
    if not trees:
        return None
    corners = outline(stems.index.points[stems.is_ground])
    terrain = stems.terrain.along_x_and_y(np.vstack([corners, *(t.centres[:, :2] for t in trees)]))
    if classes is not None and not is_used.all():
        labels = _with_set_aside(labels, classes, is_used)
    ground = int((labels.labels == Label.GROUND).sum())
    skeleton = assemble(trees, terrain, outline_area(corners), ground, view.up, labels)
    add_metadata(skeleton, settings, options.diameter_at, cloud.metres, cloud.crs)
    if options.labels is not None:
        skeleton.warnings.append("The given labels are not used on a plot of trees.")
    return skeleton


def _from_mesh(mesh: Cloud, faces: np.ndarray, options: ExtractOptions) -> Skeleton | None:
    """A plot from a sample of the mesh's surface. Each vertex gets its nearest point's labels."""
    count = int(np.clip(_POINTS_PER_FACE * len(faces), *_MESH_POINTS))
    sample = Cloud(sample_surface(mesh.points, faces, count), up=mesh.up, unit=mesh.unit)
    skeleton = extract_trees(sample, options, only_plots=True)
    if skeleton and skeleton.survey:
        nearest = KDTree(sample.points, balanced_tree=False).query(mesh.points)[1]
        for name in POINT_ROWS:
            if (values := getattr(skeleton.survey, name)) is not None:
                setattr(skeleton.survey, name, values[nearest])
    return skeleton


def _with_set_aside(found: PointLabels, classes: np.ndarray, is_used: np.ndarray) -> PointLabels:
    labels = np.select([classes == n for n in SET_ASIDE], [*SET_ASIDE.values()]).astype(np.uint8)
    whole = PointLabels(labels, *np.full((2, len(classes)), -1, np.int32))
    for name, values in vars(found).items():
        getattr(whole, name)[is_used] = values
    return whole
