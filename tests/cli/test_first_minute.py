"""What `make install` and `make demo` run."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh
from numba.core.dispatcher import Dispatcher

import skelight
from skelight.cli.overview import show
from skelight.cli.warm_up import warm_up
from skelight.results.folder import OutputFolder
from skelight.runtime.workers import Workers
from skelight.synthetic.example import potted_plant
from skelight.synthetic.forest import generate_stand
from tests.support.known import TRUNK, tubes


def test_after_the_warm_up_other_scans_compile_nothing(monkeypatch):
    assert warm_up(Workers(1)) == []
    plant, ring = potted_plant(np.random.default_rng(9), 5000), trimesh.creation.torus(1, 0.2)
    compile, late = Dispatcher._compile_for_args, []

    def noted(kernel, *arguments):
        late.append(kernel.py_func.__name__)
        return compile(kernel, *arguments)

    monkeypatch.setattr(Dispatcher, "_compile_for_args", noted)
    skelight.extract(plant)
    skelight.extract(ring, "medial")
    skelight.classify(ring)
    assert late == []


def test_the_overview_has_a_short_table_for_each_kind_and_ends_with_the_page(cli, capsys):
    np.save("rod.npy", 2 * tubes(TRUNK, count=1500))
    np.save("thin.npy", tubes(TRUNK, count=1500))
    cli("extract thin.npy --kind medial --nodes 5")
    cli("extract rod.npy --unit cm --format html")
    capsys.readouterr()
    show(OutputFolder(Path("skeletons")))
    _, *rod, _, _, thin, _, last = capsys.readouterr().out.splitlines()
    names, cells = (line.replace("leaf area", "leaf_area").split() for line in rod)
    figures = dict(zip(names, cells, strict=True))
    assert float(figures["length"]) == pytest.approx(2, rel=0.03) and figures["unit"] == "cm"
    assert thin.split()[:3] == ["thin", "ok", "5"] and max(map(len, rod)) <= 80
    assert last == "Open skeletons/index.html in a browser."


def test_a_forest_plot_is_extracted_without_importing_torch(tmp_path):
    np.save(tmp_path / "plot.npy", generate_stand(0, count=2, degrees=0.4).points)
    program = (
        "import sys; from skelight.cli import main; main(['extract', 'plot.npy']); "
        "sys.exit('torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0 and b"2 trees" in done.stdout, done
