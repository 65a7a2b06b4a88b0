"""Explore without sending: the trials are written down as a scenario, for `suggest -o`."""
