"""Pages that read the types which an API showed. They are no evidence for those, so they cannot spoil them."""
