"""Write story assignments, and the state that later assignments continue from."""

from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection, Integer, case, delete, exists, func, select
from sqlalchemy.dialects.sqlite import insert

from kcdwatch.store.lookup import select_ids
from kcdwatch.store.schema import articles, labels
from kcdwatch.store.selection import IS_DATED
from kcdwatch.store.story_schema import stories, story_articles, story_centroids, story_terms
from kcdwatch.types import ArticleState, StoryCentroid

_IS_UNASSIGNED = ~exists().where(story_articles.c.article_id == articles.c.id)
_JULIAN_DAY_OF_ORDINAL_ZERO = 1721424.5
_ORDINAL = func.julianday(func.substr(articles.c.published, 1, 10)) - _JULIAN_DAY_OF_ORDINAL_ZERO
# The publication date's ordinal, or 0 for an article that was imported without a date.
ARTICLE_DAY = case((IS_DATED, _ORDINAL.cast(Integer)), else_=0)


def get_unassigned_articles(connection: Connection) -> Sequence[int]:
    """Return the articles that a model has processed but story assignment has not, newest first."""
    query = select(articles.c.id).where(
        articles.c.state == ArticleState.STORED,
        _IS_UNASSIGNED,
        ~articles.c.pruned,
        exists().where(labels.c.article_id == articles.c.id),
    )
    return connection.scalars(query.order_by(articles.c.published.desc(), articles.c.id)).all()


def get_unassigned_days(connection: Connection, article_ids: Iterable[int]) -> dict[int, int]:
    """Return ARTICLE_DAY for each of `article_ids` that is not assigned yet."""
    query = select(articles.c.id, ARTICLE_DAY).where(articles.c.id.in_(select_ids(article_ids)))
    return dict(connection.execute(query.where(_IS_UNASSIGNED)).all())


def get_centroids(
    connection: Connection, days: Collection[int] | None, model_id: int | None, limit: int
) -> list[StoryCentroid]:
    """Return the most recently updated centroids on `days`, or on any day if it is None.

    An embedding is returned only if the model `model_id` computed it.
    """
    table = story_centroids
    embedding = case((table.c.model_id == (model_id or 0), table.c.embedding))
    latest_ids = select(table.c.id).order_by(table.c.id.desc()).limit(limit)
    if days is not None:
        latest_ids = latest_ids.where(table.c.day.in_(select_ids(days)))
    query = select(*table.c[StoryCentroid._fields[:-1]], embedding)
    rows = connection.execute(query.where(table.c.id.in_(latest_ids)).order_by(table.c.id))
    return list(map(StoryCentroid._make, rows.all()))


def save_centroids(
    connection: Connection,
    updates: Sequence[tuple[StoryCentroid, Sequence[StoryCentroid]]],
    model_id: int | None,
) -> None:
    """Replace each list of members with its centroid, and assign the members' articles."""
    last_story_id = connection.scalar(select(func.max(stories.c.id))) or 0
    centroid_rows, story_rows, article_rows, replaced_ids = [], [], [], []
    for centroid, members in updates:
        story_id = centroid.story_id
        if centroid.article_count > 1:
            if story_id is None:
                story_id = last_story_id = last_story_id + 1
            story_rows.append({"id": story_id, "title": centroid.title})
        columns = {"story_id": story_id, "day": round(centroid.mean_day), "model_id": model_id}
        centroid_rows.append(centroid._asdict() | columns)
        replaced_ids += [member.id for member in members if member.id]
        article_rows += [
            {"article_id": member.article_id, "story_id": story_id}
            for member in members
            if member.article_id
        ]
    if story_rows:
        upsert = insert(stories)
        new_title = {"title": upsert.excluded.title}
        connection.execute(upsert.on_conflict_do_update(["id"], set_=new_title), story_rows)
    # Inserting before deleting gives every updated centroid a higher id than any earlier one.
    connection.execute(insert(story_centroids), centroid_rows)
    is_replaced = story_centroids.c.id.in_(select_ids(replaced_ids))
    connection.execute(delete(story_centroids).where(is_replaced))
    connection.execute(insert(story_articles).prefix_with("OR REPLACE"), article_rows)


def get_term_counts(connection: Connection) -> bytes | None:
    return connection.scalar(select(story_terms.c.counts))


def save_term_counts(connection: Connection, counts: bytes) -> None:
    connection.execute(insert(story_terms).prefix_with("OR REPLACE"), {"id": 1, "counts": counts})
