"""Train the lexical model on term counts."""
