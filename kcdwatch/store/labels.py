"""Store and load each model's result for an article, with its cues, entities and walks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import batched
from typing import Any, NamedTuple

from sqlalchemy import Connection, Table, delete, exists, select
from sqlalchemy.dialects.sqlite import insert

from kcdwatch.store.label_summaries import INSERT_SUMMARY, pack_summary, sum_walk_weights
from kcdwatch.store.schema import (
    articles,
    attended_walks,
    cues,
    entities,
    labels,
    mentions,
    models,
    topics,
    walks,
)
from kcdwatch.types import (
    TENSES,
    ArticleState,
    ArticleText,
    NotPolitical,
    ParagraphAttribution,
    ParagraphCues,
    Prediction,
    PredictionFailure,
    PredictionResult,
    Span,
    Walk,
    get_utc_now,
)

CLASSIFIED = Prediction.status
MODEL_ERROR = PredictionFailure.status


class StoredModel(NamedTuple):
    id: int
    identity: str
    labels: Sequence[str]
    manifest: dict[str, Any]


class PendingArticle(NamedTuple):
    id: int
    # True if any model has a result for it.
    has_label: bool
    text_hash: str


def encode_tenses(tenses: Iterable[str]) -> int:
    return sum(1 << TENSES.index(tense) for tense in tenses)


def decode_tenses(bits: int) -> list[str]:
    return [tense for index, tense in enumerate(TENSES) if bits >> index & 1]


def find_stored_model(connection: Connection, identity: str) -> StoredModel | None:
    query = select(*models.c[StoredModel._fields]).where(models.c.identity == identity)
    row = connection.execute(query).first()
    return StoredModel._make(row) if row else None


def register_model(
    connection: Connection, identity: str, label_names: Sequence[str], manifest: Any
) -> int:
    values = {"identity": identity, "labels": list(label_names), "manifest": manifest}
    connection.execute(insert(models).values(values).on_conflict_do_nothing())
    return connection.execute(select(models.c.id).where(models.c.identity == identity)).scalar_one()


def get_unlabelled_articles(
    connection: Connection, identity: str, limit: int | None, graph_identity: str | None = None
) -> list[PendingArticle]:
    """Return up to `limit` articles that the model `identity` has not processed.

    With `graph_identity`, also those that failed or were processed with another knowledge graph.
    Articles with no label from any model come first. Each group is ordered newest first.
    """
    any_label = exists().where(labels.c.article_id == articles.c.id)
    current_label = any_label.where(labels.c.model_id == models.c.id, models.c.identity == identity)
    if graph_identity is not None:
        current_label = current_label.where(
            labels.c.knowledge == graph_identity, labels.c.status != MODEL_ERROR
        )
    has_label = any_label.label("has_label")
    query = select(articles.c.id, has_label, articles.c.text_hash).where(
        articles.c.state == ArticleState.STORED, ~articles.c.pruned, ~current_label
    )
    order = (has_label, articles.c.published.desc(), articles.c.id)
    return list(map(PendingArticle._make, connection.execute(query.order_by(*order).limit(limit))))


def drop_outdated[T](
    connection: Connection, results: Mapping[int, T], text_hashes: Mapping[int, str]
) -> dict[int, T]:
    """Return the `results` whose article still has its text, which a fetch may have replaced."""
    query = select(*articles.c["id", "text_hash"]).where(articles.c.id.in_(results))
    current_hashes: dict[int, str] = dict(connection.execute(query).all())
    return {key: value for key, value in results.items() if current_hashes[key] == text_hashes[key]}


def save_predictions(
    connection: Connection,
    model_id: int,
    results: Mapping[int, PredictionResult],
    graph_identity: str,
) -> None:
    """Store `results`, keyed by article id, replacing this model's earlier results for them."""
    connection.execute(
        delete(labels).where(labels.c.model_id == model_id, labels.c.article_id.in_(results))
    )
    predictions = [result for result in results.values() if isinstance(result, Prediction)]
    nodes = [node for prediction in predictions for node in prediction.attributions]
    topic_ids = _get_or_create_ids(connection, topics, {node.cues.topic for node in nodes})
    entity_ids = _get_or_create_ids(
        connection, entities, {name for node in nodes for name in node.cues.entities}
    )
    walk_ids = _get_or_create_ids(
        connection, walks, {walk.chain for node in nodes for walk in node.walks}
    )
    label_names = connection.execute(
        select(models.c.labels).where(models.c.id == model_id)
    ).scalar_one()
    shared_columns = {
        "model_id": model_id,
        "knowledge": graph_identity,
        "classified_at": get_utc_now(),
    }
    rows: dict[Table, list[dict[str, Any]]] = {cues: [], mentions: [], attended_walks: []}
    summary_rows = []
    for article_id, result in results.items():
        values = shared_columns | {"article_id": article_id, "status": result.status}
        if not isinstance(result, Prediction):
            gate_logit = result.gate_logit if isinstance(result, NotPolitical) else None
            connection.execute(insert(labels), values | {"gate_logit": gate_logit})
            continue
        main_topic_id = topic_ids.get(_find_main_topic(result.attributions))
        values |= _build_label_columns(result) | {"topic_id": main_topic_id}
        label_id = connection.scalar(insert(labels).returning(labels.c.id), values)
        summary = pack_summary(result, label_names, main_topic_id, entity_ids, walk_ids)
        summary_rows.append({"label_id": label_id, **summary})
        for index, node in enumerate(result.attributions):
            key = {"label_id": label_id, "node": index}
            rows[cues].append(
                key | _build_cue_columns(node) | {"topic_id": topic_ids[node.cues.topic]}
            )
            rows[mentions] += [
                key | {"entity_id": entity_ids[name]} for name in set(node.cues.entities)
            ]
            rows[attended_walks] += [
                {**key, "walk_id": walk_ids[chain], "weight": weight}
                for chain, weight in sum_walk_weights([node]).items()
            ]
    for table, table_rows in rows.items():
        if table_rows:
            connection.execute(insert(table), table_rows)
    if summary_rows:
        connection.execute(INSERT_SUMMARY, summary_rows)


def _find_main_topic(attributions: Iterable[ParagraphAttribution]) -> str:
    """Return the topic that covers the most characters."""
    lengths: Counter[str] = Counter()
    for node in attributions:
        lengths[node.cues.topic] += node.span.end - node.span.start
    return max(lengths, key=lengths.__getitem__, default="")


def _build_label_columns(prediction: Prediction) -> dict[str, Any]:
    return {
        "label": prediction.label,
        "probabilities": prediction.probabilities,
        "lean": prediction.lean,
        "p_hyperpartisan": prediction.p_hyperpartisan,
    }


def _build_cue_columns(attribution: ParagraphAttribution) -> dict[str, Any]:
    return {
        "paragraph": attribution.span.paragraph,
        "span_start": attribution.span.start,
        "span_end": attribution.span.end,
        "negative": attribution.cues.negative,
        "quoted": attribution.cues.quoted,
        "tenses": encode_tenses(attribution.cues.tenses),
        "pull": attribution.pull,
    }


def _get_or_create_ids(connection: Connection, table: Table, names: set[str]) -> dict[str, int]:
    """Return the id in `table` of each of `names`, inserting the missing ones."""
    ids: dict[str, int] = {}
    # SQLite limits the number of parameters in one statement.
    for batch in batched(sorted(names), 5000):
        connection.execute(
            insert(table).on_conflict_do_nothing(), [{"name": name} for name in batch]
        )
        ids.update(
            connection.execute(select(*table.c["name", "id"]).where(table.c.name.in_(batch))).all()
        )
    return ids


def load_attributions(
    connection: Connection, label_id: int, text: ArticleText
) -> list[ParagraphAttribution]:
    """Return a label's paragraph nodes. Span texts are empty if `text` has been pruned."""
    entities_by_node, walks_by_node = defaultdict(list), defaultdict(list)
    mention_query = (
        select(mentions.c.node, entities.c.name)
        .join(entities)
        .where(mentions.c.label_id == label_id)
    )
    for node, name in connection.execute(mention_query.order_by(entities.c.name)):
        entities_by_node[node].append(name)
    walk_query = (
        select(*attended_walks.c["node", "weight"], walks.c.name)
        .join(walks)
        .where(attended_walks.c.label_id == label_id)
    )
    for row in connection.execute(walk_query.order_by(attended_walks.c.weight.desc())):
        walks_by_node[row.node].append(Walk(row.name, row.weight))
    paragraphs = dict(enumerate([text.title, *text.paragraphs]))
    node_query = select(cues, topics.c.name).join(topics).where(cues.c.label_id == label_id)
    return [
        ParagraphAttribution(
            Span(
                row.paragraph,
                row.span_start,
                row.span_end,
                paragraphs.get(row.paragraph, "")[row.span_start : row.span_end],
            ),
            ParagraphCues(
                row.name,
                row.negative,
                frozenset(decode_tenses(row.tenses)),
                row.quoted,
                tuple(entities_by_node[row.node]),
            ),
            tuple(walks_by_node[row.node]),
            row.pull,
        )
        for row in connection.execute(node_query.order_by(cues.c.node))
    ]


def get_labelling_models(connection: Connection, article_id: int) -> Sequence[str]:
    """Return the identities of the models that have classified this article."""
    query = select(models.c.identity).join_from(labels, models).order_by(models.c.id)
    return connection.scalars(
        query.where(labels.c.article_id == article_id, labels.c.status == CLASSIFIED)
    ).all()
