"""Queue the items that gave no article for the next fetch."""

import logging
from collections.abc import Sequence
from datetime import date

from kcdwatch.config import Settings
from kcdwatch.store import page_queue
from kcdwatch.store.database import Database
from kcdwatch.store.outlets import find_outlets
from kcdwatch.store.schema import articles
from kcdwatch.store.selection import ArticleFilter

logger = logging.getLogger(__name__)

DEFAULT_STATUSES = ("failed", "teaser", "not_article", "robots", "pending_retry")


def queue_retries(
    settings: Settings,
    outlet_names: Sequence[str],
    since: date | None,
    until: date | None,
    statuses: Sequence[str],
) -> int:
    """Return the number of queued items. Imported items have no feed, and are not fetched."""
    with (
        Database(settings.database, create=False) as database,
        database.begin_write() as connection,
    ):
        outlet_ids = find_outlets(connection, outlet_names, settings.aliases)
        query = ArticleFilter(None, outlet_ids, since, until).build_query(articles.c.id)
        query = query.where(
            articles.c.state.in_(statuses or DEFAULT_STATUSES),
            articles.c.feed_id.is_not(None),
            articles.c.url.is_not(None),
        )
        article_ids = connection.scalars(query).all()
        for article_id in article_ids:
            page_queue.requeue_page(connection, article_id)
    logger.info("Items queued for the next fetch: %d.", len(article_ids))
    return len(article_ids)
