"""Which outlet a feed's item counts for, when the feed is an aggregator's."""

from urllib.parse import urlsplit

from sqlalchemy import Connection, Row, select

from kcdwatch.store.outlets import get_or_create_outlet
from kcdwatch.store.schema import feeds
from kcdwatch.store.texts import update_article
from kcdwatch.urls import get_site, is_redirector


def _get_site_and_port(url: str) -> tuple[str, int | None]:
    port = urlsplit(url).port
    return get_site(url), None if port in (80, 443) else port


def is_own_link(url: str, feed_url: str, home_url: str | None) -> bool:
    """Return whether `url` is on the site of the feed, or of the home page that it declares."""
    feed_sites = [_get_site_and_port(own_url) for own_url in (feed_url, home_url) if own_url]
    return not is_redirector(url) and _get_site_and_port(url) in feed_sites


def resolve_outlet(
    connection: Connection, feed_outlet_id: int | None, site: str, source_url: str | None
) -> int:
    """Return the outlet of an article on `site`. `source_url` is from the item's <source>.

    The source counts only for an article on its own site, so that a feed cannot attribute its own
    text to another outlet, and a reprint stays with the outlet that printed it.
    """
    if source_url and get_site(source_url) == site:
        query = select(feeds).where(feeds.c.outlet_id.is_not(None), feeds.c.listed_in.is_not(None))
        for feed in connection.execute(query.order_by(feeds.c.url != source_url, feeds.c.id)).all():
            if feed.url == source_url or is_own_link(source_url, feed.url, feed.home_url):
                return feed.outlet_id
    elif feed_outlet_id:
        return feed_outlet_id
    return get_or_create_outlet(connection, None, site)


def claim_for_publisher(connection: Connection, article: Row, feed_id: int, url: str) -> bool:
    """Move `article` to the feed if `url` is that feed's own link, and not its current feed's."""
    if article.feed_id in (None, feed_id):
        return False
    query = select(feeds).where(feeds.c.id.in_((article.feed_id, feed_id)))
    rows = {feed.id: feed for feed in connection.execute(query)}
    current, claimant = rows[article.feed_id], rows[feed_id]
    if is_own_link(url, current.url, current.home_url):
        return False
    if not is_own_link(url, claimant.url, claimant.home_url):
        return False
    outlet_id = resolve_outlet(connection, claimant.outlet_id, get_site(url), None)
    columns = {"feed_id": feed_id, "outlet_id": outlet_id, "site": get_site(url)}
    update_article(connection, article.id, **columns, source_url=None, guid=None)
    return True
