"""An environment folder: reading, writing and packing it."""
