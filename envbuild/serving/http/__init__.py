"""Serve an environment: `service` is the whole behaviour without sockets, `asgi` and `run` put it on a port."""
