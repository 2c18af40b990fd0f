"""The agents: handlers of events that both runtimes run unchanged."""
