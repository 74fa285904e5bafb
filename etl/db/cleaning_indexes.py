"""The two inverted indexes of cleaning: the pages of each paragraph, and the pages of each MinHash bucket."""

from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import BigInteger, Connection, Table, Text, cast, column, delete, func, select, true, union
from sqlalchemy.dialects.postgresql import insert

from etl.db.cleaning import BucketMember, Posting
from etl.db.expressions import AnyRow, as_table, is_among, lookup
from etl.db.tables import buckets, cleaned_pages, host_paragraphs, repeated_paragraphs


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


def keys_worth_judging(connection: Connection, keys: Collection[int], least_pages: int) -> Sequence[int]:
    """Those that are on enough pages, or were judged before. Most are on one page, and cost only this one probe."""
    touched = as_table([host_paragraphs.c.key], zip(keys))
    beyond_too_few = select(true()).where(host_paragraphs.c.key == touched.c.key).offset(least_pages - 1)
    widespread = select(touched.c.key).where(beyond_too_few.correlate(touched).exists())
    judged = select(repeated_paragraphs.c.key).where(is_among(repeated_paragraphs.c.key, keys))
    return connection.scalars(union(widespread, judged)).all()


def paragraph_samples(connection: Connection, keys: Collection[int], size: int) -> Sequence[AnyRow]:
    """For each key: the `page_ids` of its lowest `fingerprints`, and its last `sample` and `is_boilerplate`."""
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
    sources = wanted.join(sample, true()).outerjoin(repeated_paragraphs, repeated_paragraphs.c.key == wanted.c.key)
    query = select(wanted.c.key, sample, *repeated_paragraphs.c["sample", "is_boilerplate"]).select_from(sources)
    return connection.execute(query).all()


def record_verdicts(connection: Connection, verdicts: list[tuple[int, int, bool]], dropped: Collection[int]) -> None:
    """A verdict is a key, a hash of its sample and whether it is boilerplate. `dropped` are on too few pages now."""
    if verdicts:
        rows = select(as_table(list(repeated_paragraphs.c), verdicts))
        add = insert(repeated_paragraphs).from_select(list(repeated_paragraphs.c), rows)
        renewed = {"sample": add.excluded.sample, "is_boilerplate": add.excluded.is_boilerplate}
        connection.execute(add.on_conflict_do_update(index_elements=["key"], set_=renewed))
    if dropped:
        connection.execute(delete(repeated_paragraphs).where(is_among(repeated_paragraphs.c.key, dropped)))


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
