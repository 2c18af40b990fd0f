"""Cheap sources of prices: list pages, shops' APIs and merchants' feeds. Everything here is pure."""
