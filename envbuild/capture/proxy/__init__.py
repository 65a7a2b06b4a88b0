"""Record any HTTP client through a reverse proxy in front of one application. `run` is the way in.

uvicorn and httpx speak the HTTP: envbuild needs both anyway, whereas mitmproxy would pin many shared dependencies and
rule out Python 3.11.
"""
