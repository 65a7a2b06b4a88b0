"""The wheel is whole, and works without the checkout."""

import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def files_in(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path.as_posix() for path in paths if "__pycache__" not in path.parts and not path.name.startswith(".")}


def test_the_wheel_holds_the_whole_package_and_runs_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)

    (metadata,) = site.glob("*.dist-info")
    assert set(site.iterdir()) == {site / "envbuild", metadata}
    assert files_in(site / "envbuild") == files_in(ROOT / "envbuild") >= {"py.typed", "review/templates/page.html"}
    assert "envbuild = envbuild.cli:main" in (metadata / "entry_points.txt").read_text()
    assert (metadata / "licenses/LICENSE").is_file()

    # -S leaves out the .pth file that points at the checkout. The dependencies come from this environment.
    search_path = os.pathsep.join([str(site), sysconfig.get_path("purelib"), sysconfig.get_path("platlib")])
    for arguments in (
        ["learn", ROOT / "datasets/saved-values/notes.evidence.json", "--name", "notes"],
        ["review", "environments/notes", "-o", "notes.html"],
    ):
        command = [sys.executable, "-S", "-m", "envbuild", *arguments]
        subprocess.run(command, cwd=tmp_path, env={**os.environ, "PYTHONPATH": search_path}, check=True)
    assert (tmp_path / "environments/notes/model.yaml").is_file()
    assert "<html" in (tmp_path / "notes.html").read_text(encoding="utf-8")
