"""The search index: one interface, with Tantivy and Elasticsearch behind it."""
