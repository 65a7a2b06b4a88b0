"""Start real servers, and stop them."""

import subprocess
import sys
from contextlib import contextmanager

ENVBUILD = [sys.executable, "-m", "envbuild"]


@contextmanager
def started(command, **options):
    """Gives the process and the address that it prints."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()


def serving(folder, *options):
    return started([*ENVBUILD, "serve", folder, "--port", "0", *options])
