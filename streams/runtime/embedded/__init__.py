"""The runtime that needs no server: a SQLite log and one process."""
