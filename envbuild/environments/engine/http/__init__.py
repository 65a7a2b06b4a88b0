"""What HTTP, and the protocols on top of it, add to any answer."""
