"""Assemble operations: what each finds, accepts, refuses, does and answers."""
