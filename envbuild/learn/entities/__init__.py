"""Find the things that calls are about, and what was known of each at every moment."""
