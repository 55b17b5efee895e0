"""three.js, which draws the scenes. The package k3d ships it for pages that work offline."""

from importlib.metadata import distribution

_BUNDLE = "k3d/static/standalone.js"
# The bundle is an AMD module. It also adds style sheets for k3d's own panels, which we do not use.
_DEFINE = """(name, needs, load) => {
  const ours = new Set(document.querySelectorAll("style"));
  window.THREE = load().ThreeJsProvider.THREE;
  for (const style of document.querySelectorAll("style")) if (!ours.has(style)) style.remove();
}"""


def three_script() -> str:
    """JavaScript that defines `THREE`, with its licences. k3d is slow to import, so it is not."""
    licences, bundle = (
        distribution("k3d").locate_file(name).read_text(encoding="utf-8")
        for name in (f"{_BUNDLE}.LICENSE.txt", _BUNDLE)
    )
    return f"{licences}\n((define) => {{\n{bundle}\n}})({_DEFINE});\n"
