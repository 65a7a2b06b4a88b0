"""A withheld navigation as a page for the person at the browser."""

from dataclasses import replace
from html import escape

from envbuild.environments.engine.messages import Answer

_HEADERS = (
    ("content-type", "text/html; charset=utf-8"),
    ("cache-control", "no-store"),
    ("content-security-policy", "default-src 'none'; style-src 'unsafe-inline'"),
)
_PAGE = """<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Withheld by envbuild</title>
<style>
body {{ font: 1rem/1.5 system-ui, sans-serif; max-width: 42rem; margin: 4rem auto; padding: 0 1rem }}
dt {{ font-weight: 600; margin-top: 1rem }}
pre {{ white-space: pre-wrap; padding: .75rem; border: 1px solid gray; user-select: all }}
dd {{ margin: 0; overflow-wrap: anywhere }}
</style>
<main>
<h1>This page is withheld</h1>
<p>This is an envbuild stand-in. It does not know what the application would answer, and has changed nothing.</p>
<dl>
<dt>Call</dt><dd><code>{call}</code></dd>
<dt>Reason</dt><dd>{reason}</dd>
<dt>What to do</dt><dd>On the real application, {record}. Then run <code>envbuild learn</code> again.</dd>
{override}</dl>
</main>
</html>
"""
_OVERRIDE = """<dt>Or write what you know</dt>
<dd>Add this to the environment's <code>overrides.yaml</code>, and serve it again.<pre>{}</pre></dd>
"""


def as_page(refusal: Answer) -> Answer:
    """`refusal` is what `replies.refused` gives."""
    said = {name: escape(text) for name, text in refusal.json().items()}
    page = _PAGE.format_map(said | {"override": _OVERRIDE.format(said["override"]) if "override" in said else ""})
    kept = tuple(pair for pair in refusal.headers if pair[0] != "content-type")
    return replace(refusal, headers=(*kept, *_HEADERS), body=page.encode(errors="replace"))
