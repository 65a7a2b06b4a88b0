"""Replay a capture through an environment, and compare the answers."""
