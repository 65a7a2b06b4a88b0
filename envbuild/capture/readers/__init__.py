"""One reader for each capture format, and what they share: containers, detection and the making of transactions."""
