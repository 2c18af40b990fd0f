"""Kraul: a crawler and search engine for online shops."""
