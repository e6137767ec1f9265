"""Look up names, headlines and passages by id."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from json import dumps
from typing import NamedTuple

from sqlalchemy import Connection, Select, Table, func, select

from kcdwatch.store.schema import articles, cues, labels, paragraphs
from kcdwatch.store.story_schema import stories


class Headline(NamedTuple):
    lean: float
    id: int
    title: str
    url: str | None
    published: datetime


class StoredPassage(NamedTuple):
    paragraph: int
    pull: float
    text: str


def select_ids(ids: Iterable[int]) -> Select:
    """Bind `ids` as one JSON parameter, since SQLite limits the number of parameters."""
    return select(func.json_each(dumps(list(ids))).table_valued("value").c.value)


def get_names_by_id(
    connection: Connection, table: Table, ids: Iterable[int] | None = None
) -> dict[int, str]:
    query = select(*table.c["id", "name"])
    return dict(
        connection.execute(
            query if ids is None else query.where(table.c.id.in_(select_ids(ids)))
        ).all()
    )


def get_story_titles(connection: Connection, story_ids: Iterable[int]) -> dict[int, str]:
    query = select(*stories.c["id", "title"]).where(stories.c.id.in_(select_ids(story_ids)))
    return dict(connection.execute(query).all())


def get_headlines(connection: Connection, label_ids: Iterable[int]) -> dict[int, Headline]:
    """Return each label's lean and its article's headline, keyed by label id."""
    query = select(
        labels.c.id.label("label_id"), labels.c.lean, *articles.c["id", "title", "url", "published"]
    ).join_from(labels, articles)
    return {
        row.label_id: Headline(*row[1:])
        for row in connection.execute(query.where(labels.c.id.in_(select_ids(label_ids))))
    }


def get_top_passages(
    connection: Connection, label_ids: Iterable[int], direction: int, count: int
) -> dict[int, list[StoredPassage]]:
    """Return each label's `count` largest pulls in `direction`: -1 for left, 1 for right."""
    rank = func.row_number().over(partition_by=cues.c.label_id, order_by=-direction * cues.c.pull)
    ranked = (
        select(cues, rank.label("rank"))
        .where(cues.c.label_id.in_(select_ids(label_ids)))
        .where(cues.c.paragraph > 0, direction * cues.c.pull > 0)
        .subquery()
    )
    is_cue_paragraph = (paragraphs.c.article_id == labels.c.article_id) & (
        paragraphs.c.position == ranked.c.paragraph
    )
    query = (
        select(ranked, paragraphs.c.text)
        .join_from(ranked, labels, labels.c.id == ranked.c.label_id)
        .join(paragraphs, is_cue_paragraph)
    )
    passages = defaultdict(list)
    for row in connection.execute(query.where(ranked.c.rank <= count).order_by(ranked.c.node)):
        text = row.text[row.span_start : row.span_end]
        passages[row.label_id].append(StoredPassage(row.paragraph, row.pull, text))
    return passages
