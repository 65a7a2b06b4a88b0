"""What to record next: a ranking of the gaps. `explore/scripted/` writes the scenario that would close them."""
