"""Uploaded files that can be downloaded again. The evidence is an answer whose bytes equal an earlier upload."""
