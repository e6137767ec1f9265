"""One reader for each source of the extended knowledge graph."""
