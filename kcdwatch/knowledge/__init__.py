"""The political knowledge graph, its entity linker and its walks."""
