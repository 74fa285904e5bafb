"""The two inverted indexes of cleaning: the pages of each paragraph, and the pages of each MinHash bucket."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlalchemy import BigInteger, Connection, Table, Text, cast, column, delete, func, select, true, union, update
from sqlalchemy.dialects.postgresql import insert

from etl.db.cleaning import BucketMember, Posting
from etl.db.expressions import AnyRow, as_table, is_among, lookup
from etl.db.tables import buckets, cleaned_pages, host_paragraphs, host_sizes, repeated_paragraphs


def replace_postings(connection: Connection, old: set[Posting], new: set[Posting]) -> None:
    _replace_rows(connection, host_paragraphs, old - new, new - old)


def replace_bucket_members(connection: Connection, old: set[BucketMember], new: set[BucketMember]) -> None:
    _replace_rows(connection, buckets, old, new)


def _replace_rows(connection: Connection, table: Table, old: set[Posting], new: set[Posting]) -> None:
    if old:
        leaving = as_table(list(table.c), old)
        connection.execute(delete(table).where(*(table.c[each.name] == each for each in leaving.c)))
    if new:
        entering = as_table(list(table.c), new)
        connection.execute(insert(table).from_select(list(table.c), select(entering).order_by(entering.c.key)))


def boilerplate_keys(connection: Connection, keys: Iterable[int]) -> set[int]:
    judged = select(repeated_paragraphs.c.key).where(is_among(repeated_paragraphs.c.key, keys))
    return set(connection.scalars(judged.where(repeated_paragraphs.c.is_boilerplate)))


def pages_with_paragraphs(connection: Connection, keys: Iterable[int]) -> set[int]:
    holders = select(host_paragraphs.c.page_id).where(is_among(host_paragraphs.c.key, keys))
    return set(connection.scalars(holders.distinct()))


def resize_hosts(connection: Connection, growth: Mapping[int, int]) -> dict[int, int]:
    """Add to each host's number of pages, and return the new numbers."""
    add = insert(host_sizes).from_select(list(host_sizes.c), select(as_table(list(host_sizes.c), growth.items())))
    grown = {"pages": host_sizes.c.pages + add.excluded.pages}
    resized = add.on_conflict_do_update(index_elements=["host_key"], set_=grown).returning(*host_sizes.c)
    sizes: dict[int, int] = dict(connection.execute(resized).all())
    if emptied := [host_key for host_key, pages in sizes.items() if not pages]:
        connection.execute(delete(host_sizes).where(is_among(host_sizes.c.host_key, emptied)))
    return sizes


def recount_paragraphs(connection: Connection, growth: Mapping[int, int]) -> None:
    """Add to the number of pages of those that are known to be repeated. Counting anew would cost a whole host."""
    changes = as_table(list(repeated_paragraphs.c["key", "pages"]), growth.items())
    known = update(repeated_paragraphs).where(repeated_paragraphs.c.key == changes.c.key)
    connection.execute(known.values(pages=repeated_paragraphs.c.pages + changes.c.pages))


def add_repeated_paragraphs(connection: Connection, host_keys: Mapping[int, int]) -> None:
    """Of these paragraphs, each with its host, note those that have come to be on more pages than one."""
    given = as_table(list(repeated_paragraphs.c["key", "host_key"]), host_keys.items())
    is_known = select(true()).where(repeated_paragraphs.c.key == given.c.key).correlate(given).exists()
    holders = select(func.count().label("pages")).where(host_paragraphs.c.key == given.c.key, ~is_known)
    counted = lookup(holders.correlate(given))
    repeated = select(given, counted).select_from(given.join(counted, true())).where(counted.c.pages > 1)
    connection.execute(insert(repeated_paragraphs).from_select(["key", "host_key", "pages"], repeated))


def drop_lone_paragraphs(connection: Connection, keys: Iterable[int]) -> None:
    lone = delete(repeated_paragraphs).where(repeated_paragraphs.c.pages <= 1)
    connection.execute(lone.where(is_among(repeated_paragraphs.c.key, keys)))


def repeated_among(connection: Connection, keys: Iterable[int], host_keys: Iterable[int]) -> Sequence[AnyRow]:
    """The rows of these paragraphs, and of all paragraphs of these hosts, each with its `host_pages`."""
    size = select(host_sizes.c.pages).where(host_sizes.c.host_key == repeated_paragraphs.c.host_key)
    rows = select(repeated_paragraphs, func.coalesce(size.scalar_subquery(), 0).label("host_pages"))
    by_key = rows.where(is_among(repeated_paragraphs.c.key, keys))
    by_host = rows.where(is_among(repeated_paragraphs.c.host_key, host_keys))
    return connection.execute(union(by_key, by_host)).all()


def paragraph_samples(connection: Connection, keys: Collection[int], size: int) -> Sequence[AnyRow]:
    """For each key: the `page_ids` of its lowest `fingerprints`."""
    wanted = as_table([host_paragraphs.c.key], zip(keys))
    lowest = (
        select(host_paragraphs.c.fingerprint, func.min(host_paragraphs.c.page_id).label("page_id"))
        .where(host_paragraphs.c.key == wanted.c.key)
        .group_by(host_paragraphs.c.fingerprint)
        .order_by(host_paragraphs.c.fingerprint)
        .limit(size)
        .correlate(wanted)
        .subquery()
    )
    sample = select(
        cast(func.array_agg(lowest.c.fingerprint), Text).label("fingerprints"),
        func.array_agg(lowest.c.page_id).label("page_ids"),
    ).lateral()
    return connection.execute(select(wanted.c.key, sample).select_from(wanted.join(sample, true()))).all()


def record_verdicts(connection: Connection, verdicts: Iterable[tuple[int, int | None, bool]]) -> None:
    """A verdict is a key, a hash of its sample if it took one, and whether it is boilerplate."""
    new = as_table(list(repeated_paragraphs.c["key", "sample", "is_boilerplate"]), verdicts)
    judged = update(repeated_paragraphs).where(repeated_paragraphs.c.key == new.c.key)
    connection.execute(judged.values(sample=new.c.sample, is_boilerplate=new.c.is_boilerplate))


def pages_behind_leaders(connection: Connection, members: set[BucketMember], leaders: int) -> set[int]:
    """The pages of worse rank in each bucket in which one of `members` is among the first `leaders`."""
    if not members:
        return set()
    changed = as_table(list(buckets.c), members)
    best = select(changed.c.key, func.min(changed.c.rank).label("rank")).group_by(changed.c.key).subquery()
    ahead = buckets.alias()
    enough_ahead = select(true()).where(ahead.c.key == best.c.key, ahead.c.rank < best.c.rank).offset(leaders - 1)
    is_behind = (buckets.c.key == best.c.key) & (buckets.c.rank > best.c.rank)
    behind = lookup(select(buckets.c.page_id).where(is_behind, ~enough_ahead.correlate(best).exists()))
    return set(connection.scalars(select(behind.c.page_id).select_from(best.join(behind, true())).distinct()))


def bucket_leaders(connection: Connection, page_ids: Iterable[int], leaders: int) -> Sequence[AnyRow]:
    """For each page and each of its buckets, numbered from 1: the rank and id of the first pages that outrank it."""
    own = func.unnest(cleaned_pages.c.bucket_keys).table_valued(column("key", BigInteger), with_ordinality="number")
    keys = own.render_derived().lateral()
    ahead = select(*buckets.c["rank", "page_id"]).where(
        buckets.c.key == keys.c.key, buckets.c.rank < cleaned_pages.c.rank
    )
    leader = ahead.order_by(buckets.c.rank).limit(leaders).lateral()
    query = select(cleaned_pages.c.page_id, keys.c.number, leader.c.rank, leader.c.page_id)
    query = query.select_from(cleaned_pages.join(keys, true()).join(leader, true()))
    return connection.execute(query.where(is_among(cleaned_pages.c.page_id, page_ids))).all()
