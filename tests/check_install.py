"""Install a built wheel, and the last commit by its git URL, and run the commands elsewhere.

Each gets a new environment, which borrows only the dependencies from this one.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
UV = Path(sys.argv[1]).resolve()
COMMANDS = (
    "python -m skelight.synthetic.example stool.xyz plant.xyz",
    "skelight fit --config skeleton_point/generated --config overlays/smoke --name mine",
    "skelight test --ckpt_path runs/mine/checkpoints/best.ckpt --name scored",
    "skelight extract plant.xyz --format csv,html",
    "skelight extract stool.xyz --weights runs/mine/checkpoints/best.ckpt",
    "skelight classify stool.xyz --out classes.csv",
    "skelight compare stool.xyz plant.xyz",
)
RESULTS = "runs/scored/shapes.csv skeletons/plant.html skeletons/stool.json classes.csv comparison"


def check(source: str, folder: Path) -> None:
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, folder / "env"], check=True)
    (packages,) = folder.glob("env/lib/*/site-packages")
    pip = [UV, "pip", "install", "--quiet", "--python", folder / "env", "--no-deps", source]
    subprocess.run(pip, check=True)
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    for name in ("callbacks", "configs", "datamodules", "lightning_modules"):
        (folder / f"{name}.py").write_text("raise RuntimeError('this is a file of the user')")
    where = "import skelight.callbacks as c, sys; assert c.__file__.startswith(sys.prefix), c"
    settings = os.environ | {"XDG_CACHE_HOME": str(folder / "cache"), "PYTHONPATH": ""}
    for program, *words in (["python", "-c", where], *map(str.split, COMMANDS)):
        command = [folder / "env/bin" / program, *words]
        done = subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{source}: {program} {' '.join(words)}\n{done.stdout}{done.stderr}")
    assert all((folder / name).exists() for name in RESULTS.split())
    print(f"{source}: every command ran")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        folder = Path(name).resolve()
        # From a copy, since a build leaves files behind that later builds would pick up.
        hidden = shutil.ignore_patterns(".*", "data", "runs", "demo", "build", "*.egg-info")
        shutil.copytree(ROOT, folder / "tree", ignore=hidden)
        wheel = [UV, "build", "--quiet", "--wheel", "--python", sys.executable, "-o", ".", "tree"]
        subprocess.run(wheel, cwd=folder, check=True)
        check(str(next(folder.glob("*.whl"))), folder / "from-wheel")
        check(f"git+{ROOT.as_uri()}", folder / "from-git")
