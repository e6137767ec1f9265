"""Derive the featuriser's resources from the training text."""
