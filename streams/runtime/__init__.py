"""What runs the agents: embedded on one machine, or on Kafka."""
