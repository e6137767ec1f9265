"""Cluster articles into stories, incrementally. No module here reads the database."""
