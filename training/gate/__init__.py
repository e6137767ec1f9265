"""Train the classifier that filters out non-political articles."""
