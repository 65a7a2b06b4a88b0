"""A real server for a sandbox, for clients that need a port."""

from collections.abc import Iterator
from contextlib import contextmanager

from envbuild.environments.engine.sandbox import Sandbox
from envbuild.serving.http.run import Listener
from envbuild.serving.http.sandboxes import Sandboxes
from envbuild.serving.http.service import Service
from envbuild.serving.http.site import application
from envbuild.serving.http.trust import Trust


@contextmanager
def serve(sandbox: Sandbox, *, port: int = 0) -> Iterator[str]:
    """Serve the sandbox on loopback while the block runs. Gives the address, such as `http://127.0.0.1:41873`."""
    service = Service(Sandboxes(sandbox), Trust(origins=frozenset(sandbox.environment.model.origins)))
    with Listener("127.0.0.1", port).in_background(application(service)) as url:
        yield url
