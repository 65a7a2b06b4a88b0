"""Learn the rules of fields: computed on read, or set by a write."""
