"""Tell an application's own traffic from the rest of what a browser sends."""
