"""From recordings to workflows: `recording` reads them, `operations` finds the goal, `draft` writes down its steps."""
