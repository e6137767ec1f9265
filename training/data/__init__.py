"""Labelled corpora: downloading, reading, splitting and weighting."""
