"""Model-written sentences that are separable in a tiny training run."""

SIDES = {
    "left": ["Workers deserve fair wages.", "Inequality hurts the poor.", "Unions win justice."],
    "center": ["Officials met on Monday.", "The vote is on Friday.", "A spokesman declined."],
    "right": ["Big government kills liberty.", "Taxpayers want freedom.", "Secure the border."],
}
SHARED = ["The Senate is in session.", "Texas has a new budget.", "Congress will decide."]


def generate_paragraphs(rng, side):
    """Return paragraphs with random numbers, so that no article duplicates another."""
    lines = rng.sample(SIDES[side], 2) + rng.sample(SHARED, 2)
    return [f"{line[:-1]} in district {rng.randrange(10_000)}." for line in lines]
