"""Pack a label's statistics into one short row of the `digests` table, for NumPy to aggregate.

An article has about a hundred rows of cues, mentions and walks, and SQLite aggregates a few million
rows a second. With summaries, a report scans one row per article in key order, without a join.
"""

import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import nan

from sqlalchemy import text

from kcdwatch.types import TENSES, ParagraphAttribution, Prediction

SUMMARY_WALK_COUNT = 3

# Each field's name, `struct` code and length, little-endian. A change needs a migration.
SUMMARY_LAYOUT = (
    ("lean", "d", 1),
    ("topic", "I", 1),
    # The article's most attended walks. Padded with 0, which is no row's id.
    ("walks", "I", SUMMARY_WALK_COUNT),
    ("label", "H", 1),
    # One-hot (yes, no). Both are 0 for a model without that task.
    ("hyperpartisan", "B", 2),
    # Paragraph nodes: all, the negative ones, those with a quotation, and those with each tense.
    ("cues", "H", 3 + len(TENSES)),
    ("entities", "H", 1),
)
# The blob `mentions` holds one of these for each of the summary's `entities`.
MENTION_LAYOUT = (("entity", "I", 1), ("paragraphs", "H", 1), ("negative", "H", 1))

_SUMMARY_STRUCT, _MENTION_STRUCT = (
    struct.Struct("<" + "".join(code * length for _, code, length in layout))
    for layout in (SUMMARY_LAYOUT, MENTION_LAYOUT)
)

# A trigger updates the key when an article moves to another outlet or day.
INSERT_SUMMARY = text(
    "INSERT INTO digests (model_id, outlet_id, day, label_id, dated, summary, mentions, story_id) "
    "SELECT model_id, outlet_id, day, label_id, dated, :summary, :mentions, story_id "
    "FROM digest_keys LEFT JOIN story_articles USING (article_id) WHERE label_id = :label_id"
)


def sum_walk_weights(attributions: Iterable[ParagraphAttribution]) -> dict[str, float]:
    """Return the total weight of each chain. Distinct walks may format as the same chain."""
    totals: defaultdict[str, float] = defaultdict(float)
    for node in attributions:
        for walk in node.walks:
            totals[walk.chain] += walk.weight
    return totals


def pack_summary(
    prediction: Prediction,
    label_names: Sequence[str],
    topic_id: int | None,
    entity_ids: Mapping[str, int],
    walk_ids: Mapping[str, int],
) -> dict[str, bytes]:
    cues = [node.cues for node in prediction.attributions]
    tense_counts = Counter(tense for cue in cues for tense in cue.tenses)
    mention_counts = Counter(name for cue in cues for name in set(cue.entities))
    negative_counts = Counter(name for cue in cues if cue.negative for name in set(cue.entities))
    weights = sum_walk_weights(prediction.attributions)
    ranked_walk_ids = [
        walk_ids[chain] for chain in sorted(weights, key=lambda chain: -weights[chain])
    ]
    hyperpartisan = nan if prediction.p_hyperpartisan is None else prediction.p_hyperpartisan
    summary = _SUMMARY_STRUCT.pack(
        nan if prediction.lean is None else prediction.lean,
        topic_id or 0,
        *(ranked_walk_ids + [0] * SUMMARY_WALK_COUNT)[:SUMMARY_WALK_COUNT],
        label_names.index(prediction.label),
        hyperpartisan > 0.5,
        hyperpartisan <= 0.5,
        len(cues),
        sum(cue.negative for cue in cues),
        sum(cue.quoted for cue in cues),
        *(tense_counts[tense] for tense in TENSES),
        len(mention_counts),
    )
    mentions = (
        _MENTION_STRUCT.pack(entity_ids[name], mention_counts[name], negative_counts[name])
        for name in mention_counts
    )
    return {"summary": summary, "mentions": b"".join(mentions)}
