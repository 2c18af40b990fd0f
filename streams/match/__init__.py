"""Decides which offers, in different shops, are the same product."""
