"""Bytes to data and back: JSON, forms, multipart and compression."""
