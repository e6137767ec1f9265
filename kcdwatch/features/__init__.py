"""Convert article text to graphs. Training and classification share this code."""
