"""A web page of a skeleton in its scan: one file, which needs no network."""

import gzip
from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from skelight.core.cloud import Cloud
from skelight.core.skeleton_data import SkeletonData
from skelight.viz import markup
from skelight.viz.scene import Detail, scene_of
from skelight.viz.three import three_script

_DETAIL = Detail(points=150_000, tubes=60_000)  # a few megabytes, which can be sent by mail


def write_html(
    skeleton: SkeletonData,
    path: Path,
    cloud: Cloud | None,
    up: str,
    links: Mapping[str, str] | None = None,
) -> None:
    """Write the page. `links` has the text and the URL of each link in its header."""
    path.write_text(page(skeleton, cloud, up, links), encoding="utf-8")


def page(
    skeleton: SkeletonData, cloud: Cloud | None, up: str, links: Mapping[str, str] | None = None
) -> str:
    scene = scene_of(skeleton, cloud, up, _DETAIL)
    packed = b64encode(gzip.compress(scene.packed(), compresslevel=1)).decode()
    body = markup.viewer(markup.summary(skeleton, skeleton.warnings))
    body += f'<script id="scene" type="application/gzip">{packed}</script>'
    head = f"<script>{three_script()}</script>\n{markup.embedded('page.js')}"
    return markup.document(scene.name, head, markup.links(links or {}), body)


def batch_links(name: str, suffixes: Sequence[str]) -> dict[str, str]:
    """The links of the page `<name>.html` of an output folder: to its index, and to its tables."""
    path = PurePosixPath(name)
    tables = [suffix for suffix in suffixes if suffix.endswith(".csv")]
    index = {"All scans": markup.file_url("../" * (len(path.parts) - 1) + "index.html")}
    return index | {suffix[1:]: markup.file_url(path.name + suffix) for suffix in tables}
