"""The syntactic cues: tense and quotation."""
