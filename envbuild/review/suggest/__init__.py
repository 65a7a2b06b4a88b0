"""What to record next: a ranking of the gaps, and a scenario whose calls would close them."""
