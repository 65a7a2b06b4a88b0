"""Routes that an OpenAPI or Swagger file lists: `reading.py` finds them, and `trying.py` tries them."""
