"""The example's journey, in a real browser."""

import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "server_rendered_app.py"


def test_a_server_rendered_application_works_with_its_server_stopped(tmp_path):
    command = [sys.executable, EXAMPLE, tmp_path, "--picture", tmp_path / "pages.png"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "a search finds 'Tuba that nobody recorded' at 'Signal box'" in done.stdout
    assert (tmp_path / "pages.png").read_bytes().startswith(b"\x89PNG")
