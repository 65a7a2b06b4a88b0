"""Bytes to data and back: JSON, forms, multipart, XML and compression."""
