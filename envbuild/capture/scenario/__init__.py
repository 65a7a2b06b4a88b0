"""Browser scenarios: `parse` reads one, `run` plays it and returns Evidence, `compare` compares two runs.

Nothing is imported here, so that checking a scenario never loads a browser driver.
"""
