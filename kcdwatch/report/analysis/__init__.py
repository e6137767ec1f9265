"""Statistics computed from stored rows."""
