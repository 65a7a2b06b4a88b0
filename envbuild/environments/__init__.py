"""The model and its files, the engine that answers from it, and the ways to reach that engine."""
