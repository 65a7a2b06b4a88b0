"""The rule language: expressions, their syntax, and the functions they may call."""
