"""The columns that the trained encoder gives for each token.

A paragraph's vector is the mean of its tokens' first VECTOR_SIZE columns.
"""

# The paragraph's own slant, then its share of the passage's side, strength and opinion.
SCORES = slice(0, 4)
PARAGRAPH_SLANT, SIDE, STRENGTH, OPINION = range(4)
# Logits of POLARITIES, for the paragraph as a whole.
SENTIMENT = slice(4, 7)
# The principal components of the teacher's hidden states.
FRAMING = slice(7, 32)
# A sentence embedding: what the text is about.
SEMANTIC = slice(32, 160)
VECTOR_SIZE = 160

# Logits of POLARITIES, toward the person or group that the token names.
STANCE = slice(160, 163)
# Logits that the token is in a left-slanted phrase, in none, or in a right-slanted one.
PHRASE = slice(163, 166)
# Logits of ENTITY_TYPES.
ENTITY = slice(166, 171)
OUTPUT_SIZE = 171

POLARITIES = ("negative", "neutral", "positive")
ENTITY_TYPES = ("O", "PER", "ORG", "LOC", "MISC")
# Tokens in one sequence, with its [CLS] and [SEP].
MAX_SEQUENCE_TOKENS = 512
# The highest opinion label: a rant.
MAX_OPINION = 3
