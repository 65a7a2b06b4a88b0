"""A reviewer's corrections: read `overrides.yaml`, and apply each entry to a model."""
