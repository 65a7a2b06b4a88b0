"""Tasks for agents: their files, the state that they start in, and the reward that a state earns."""
