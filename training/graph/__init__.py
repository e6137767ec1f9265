"""Compile knowledge graphs from their public sources."""
