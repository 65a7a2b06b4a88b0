"""Record a web application once and get a stand-in that behaves like it."""
