"""Draw the diagram of layers for the manual: `python -m skelight.tools.draw_layers`."""

import tomllib
from pathlib import Path

_WIDTH, _ROW, _GAP = 560, 26, 4


def layers_svg(project: Path) -> str:
    """A row of boxes for each layer of import-linter's contract, the highest first."""
    contract = tomllib.loads(project.read_text())["tool"]["importlinter"]["contracts"][0]
    rows = [layer.split(" | ") for layer in contract["layers"]]
    boxes = []
    for row, names in enumerate(rows):
        width, y = _WIDTH // len(names), row * _ROW
        colour = f"hsl({215 - 110 * row // len(rows)}, 55%, 86%)"
        for column, name in enumerate(names):
            boxes.append(
                f'<rect x="{column * width}" y="{y}" width="{width - _GAP}" '
                f'height="{_ROW - _GAP}" rx="4" fill="{colour}"/>'
                f'<text x="{column * width + width // 2}" y="{y + 15}">{name}</text>\n'
            )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{len(rows) * _ROW}" '
        f'font-family="monospace" font-size="13" text-anchor="middle">\n{"".join(boxes)}</svg>\n'
    )


if __name__ == "__main__":
    Path("docs/images/layers.svg").write_text(layers_svg(Path("pyproject.toml")))
