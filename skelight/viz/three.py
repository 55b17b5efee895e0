"""three.js, which draws the scenes. The package k3d ships it for pages that work offline."""

from importlib.metadata import distribution

_BUNDLE = "k3d/static/standalone.js"


def three_script() -> str:
    """JavaScript that defines `THREE`, with its licences. k3d is slow to import, so it is not."""
    licences, bundle = (
        distribution("k3d").locate_file(name).read_text(encoding="utf-8")
        for name in (f"{_BUNDLE}.LICENSE.txt", _BUNDLE)
    )
    define = "(name, needs, load) => { window.THREE = load().ThreeJsProvider.THREE; }"
    return f"{licences}\n((define) => {{\n{bundle}\n}})({define});\n"
