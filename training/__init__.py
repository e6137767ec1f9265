"""Train a model directory from the public corpora or a custom corpus."""
