"""`serve --workers N`: processes that share a port, each holding the sandboxes whose names fall to it."""
