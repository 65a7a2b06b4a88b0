"""Request in, answer out, with no I/O."""
