"""Train a small encoder: fine-tune a teacher, and distill it into a student."""
