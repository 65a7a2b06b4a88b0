"""Draft tasks for agents from an environment's recorded writes."""
