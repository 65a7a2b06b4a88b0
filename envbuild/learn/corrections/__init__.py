"""A reviewer's corrections: read `overrides.yaml`, apply it to what was learned, and check it against the captures."""
