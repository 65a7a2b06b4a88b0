"""Group calls into routes."""
