"""The product that a page is about."""
