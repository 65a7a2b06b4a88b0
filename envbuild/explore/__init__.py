"""Choose the calls that would teach the learner most, and send them, or write them down. `run.py` has the loop."""
