"""Replay: a capture that is sent again gets its recorded answers, and the rules carry on from where it is left."""
