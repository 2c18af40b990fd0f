"""What a process that runs for ever needs on either runtime: metrics, health, logs and a clean stop."""
