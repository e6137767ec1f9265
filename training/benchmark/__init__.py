"""Reproduce the paper's tables and figures, and run the same measurements on other corpora."""
