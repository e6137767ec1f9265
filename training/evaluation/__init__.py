"""Cross-validation by outlet, and its metrics."""
