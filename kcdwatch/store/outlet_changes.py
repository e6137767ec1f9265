"""Rename and merge outlets. Only `merge_outlet` combines two outlets' articles irreversibly."""

from collections import Counter, defaultdict

from sqlalchemy import Connection, delete, exists, func, literal, select, update
from sqlalchemy.dialects.sqlite import insert

from kcdwatch.errors import UsageError
from kcdwatch.store.deduplication import MAX_MATCHES_PER_HASH, delete_minhash
from kcdwatch.store.outlets import find_outlet_by_key, get_outlets, make_outlet_key
from kcdwatch.store.schema import (
    alerts,
    articles,
    feeds,
    fingerprints,
    former_outlets,
    labels,
    outlet_aliases,
    outlets,
)
from kcdwatch.store.texts import get_texts, update_article
from kcdwatch.types import ArticleState


def rename_outlet(connection: Connection, outlet_id: int, name: str) -> None:
    """The old name becomes an alias, so that feed lists and files that use it still work."""
    key = make_outlet_key(name, "")
    if (owner_id := find_outlet_by_key(connection, key)) and owner_id != outlet_id:
        owner = next((o for o in get_outlets(connection) if o.id == owner_id), None)
        if owner:
            raise UsageError(
                f"'{name}' already names the outlet {owner.name}. "
                "To combine the two, use 'kcdwatch outlets merge'."
            )
        merge_outlet(connection, owner_id, outlet_id)  # It has no article and no feed.
    _add_alias(connection, outlet_id, outlet_id)
    connection.execute(update(outlets).where(outlets.c.id == outlet_id).values(key=key, name=name))


def merge_outlet(connection: Connection, source_id: int, target_id: int) -> None:
    """Move all that belongs to `source_id` to `target_id`, and keep its name as an alias."""
    _add_alias(connection, source_id, target_id)
    for table in (articles, feeds, outlet_aliases, former_outlets):
        statement = update(table).where(table.c.outlet_id == source_id)
        connection.execute(statement.values(outlet_id=target_id))
    connection.execute(delete(alerts).where(alerts.c.outlet_id == source_id))
    connection.execute(delete(outlets).where(outlets.c.id == source_id))


def _add_alias(connection: Connection, source_id: int, target_id: int) -> None:
    key = connection.scalar(select(outlets.c.key).where(outlets.c.id == source_id))
    statement = insert(outlet_aliases).values(key=key, outlet_id=target_id)
    connection.execute(statement.on_conflict_do_nothing())


def has_aliases(connection: Connection, outlet_id: int) -> bool:
    return bool(connection.scalar(select(exists().where(outlet_aliases.c.outlet_id == outlet_id))))


def follow_feed_rename(connection: Connection, old_id: int, new_id: int, is_new: bool) -> None:
    """Move imports and former feeds' articles after the feed list renamed an outlet's feeds.

    They follow only to an outlet that `is_new`, and they return if the name is changed back.
    Only those on the feeds' sites follow, since the old name may have been another outlet's.
    """
    in_old_outlet = articles.c.outlet_id == old_id
    moved_ids = select(former_outlets.c.article_id).where(former_outlets.c.outlet_id == new_id)
    move = update(articles).where(in_old_outlet).values(outlet_id=new_id)
    if connection.execute(move.where(articles.c.id.in_(moved_ids))).rowcount:
        connection.execute(delete(former_outlets).where(former_outlets.c.outlet_id == new_id))
        return
    is_listed = exists().where(feeds.c.outlet_id == old_id, feeds.c.listed_in.is_not(None))
    if is_new and not connection.scalar(select(is_listed)):
        site_query = select(articles.c.site).where(articles.c.outlet_id == new_id).distinct()
        is_on_site = articles.c.site.in_(connection.scalars(site_query).all())
        rows = select(articles.c.id, literal(old_id)).where(in_old_outlet, is_on_site)
        statement = insert(former_outlets).from_select(["article_id", "outlet_id"], rows)
        connection.execute(statement.on_conflict_do_nothing())
        connection.execute(move.where(is_on_site))


def reconcile_outlet(connection: Connection, outlet_id: int) -> int:
    """Update duplicates and shared copy after articles moved in. Return the new duplicate count."""
    is_stored = (articles.c.outlet_id == outlet_id) & (articles.c.state == ArticleState.STORED)
    # A copy that still has its text is the original.
    original_id = func.first_value(articles.c.id).over(
        partition_by=articles.c.text_hash, order_by=(articles.c.pruned, articles.c.id)
    )
    rows = connection.execute(select(articles.c.id, original_id).where(is_stored))
    originals = {article_id: original for article_id, original in rows if article_id != original}
    for article_id, original in originals.items():
        delete_minhash(connection, article_id, get_texts(connection, [article_id])[article_id])
        connection.execute(delete(labels).where(labels.c.article_id == article_id))
        state = ArticleState.DUPLICATE
        update_article(connection, article_id, state=state, duplicate_of=original, shared=False)
    for article_id in _find_unshared_ids(connection, outlet_id):
        update_article(connection, article_id, shared=False)
    return len(originals)


def _find_unshared_ids(connection: Connection, outlet_id: int) -> list[int]:
    """Return the outlet's articles that are marked as shared but match no other outlet's."""
    query = select(fingerprints.c.hash, articles.c.id, articles.c.outlet_id).join_from(
        fingerprints, articles
    )
    other_ids, own_hashes, minhash_sizes = defaultdict(list), defaultdict(list), Counter[int]()
    for value, article_id, article_outlet_id in connection.execute(query.where(articles.c.shared)):
        minhash_sizes[article_id] += 1
        if article_outlet_id == outlet_id:
            own_hashes[article_id].append(value)
        else:
            other_ids[value].append(article_id)

    def has_copy(hashes: list[int]) -> bool:
        matches = Counter(id for value in hashes for id in other_ids[value][-MAX_MATCHES_PER_HASH:])
        return any(2 * n >= min(len(hashes), minhash_sizes[id]) for id, n in matches.items())

    return [article_id for article_id, hashes in own_hashes.items() if not has_copy(hashes)]
