"""A page is a template and the data in it."""
