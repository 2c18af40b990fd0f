"""Metrics, health checks, logs and stop signals for a long-running process, on either runtime."""
