"""Search for the simplest expression that explains a set of examples."""
