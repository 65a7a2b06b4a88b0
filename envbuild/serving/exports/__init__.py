"""An environment in the formats of other tools."""
