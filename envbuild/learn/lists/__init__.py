"""Learn how lists filter, order and page."""
