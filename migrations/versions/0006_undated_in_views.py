"""Give undated imports a NULL `published` in `article_labels` and the views that read it."""

from alembic import op

revision = "0006"
down_revision = "0005"

_ARTICLE_LABELS = """
CREATE VIEW article_labels AS
SELECT labels.id AS label_id, article_id, identity AS model, outlets.name AS outlet, url, title,
    CASE WHEN published_source != 'first_seen' OR feed_id IS NOT NULL THEN published END
        AS published,
    shared AS shared_copy, label,
    json_extract(probabilities, '$.left') AS p_left,
    json_extract(probabilities, '$.center') AS p_center,
    json_extract(probabilities, '$.right') AS p_right,
    lean, p_hyperpartisan, topics.name AS topic, knowledge
FROM labels
    JOIN articles ON articles.id = article_id
    JOIN outlets ON outlets.id = outlet_id
    JOIN models ON models.id = model_id
    LEFT JOIN topics ON topics.id = topic_id
WHERE status = 'classified'
"""


def upgrade() -> None:
    op.execute("DROP VIEW IF EXISTS article_labels")
    op.execute(_ARTICLE_LABELS.strip())
