"""The agents on Kafka, with a search server as the index. `docs/cluster.md` explains the guarantees."""
