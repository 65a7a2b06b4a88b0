"""Reports on an environment, for the people who review it."""
