"""The demo's calls still get the answers that its captions describe."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_demo_creates_reads_and_withholds():
    command = [sys.executable, ROOT / "scripts/demo_calls.py", ROOT / "environments/gitea"]

    shown = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout

    answers = [(line.split()[0], line.split()[-1]) for line in shown.splitlines() if "X-Envbuild-Source" in line]
    assert answers == [("201", "state"), ("200", "state"), ("201", "state"), ("501", "withheld")]
    assert "GET /api/v1/repos/harborlight/tide-tables/wiki/page/Masts-%26-Spars\n" in shown
