"""Every word list and weight of the learner. A prior lowers a cost; only evidence admits or forbids a rule."""
