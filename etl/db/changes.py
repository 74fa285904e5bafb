"""The logs of what changes in the corpus and in the latest pages, and what a run changed.

Each log is written under a lock that is held until the commit, so all that lies before a mark in it is committed.
"""

from collections.abc import Collection, Sequence
from uuid import UUID

from sqlalchemy import Connection, Subquery, Uuid, case, func, insert, literal, literal_column, select, true, union

from etl.db.engine import transaction
from etl.db.expressions import AnyRow, as_table, is_among, lock_until_commit, lookup
from etl.db.tables import captures, cleaned_pages, corpus, corpus_changes, page_changes, pages, urls


def log_marks() -> dict[str, int]:
    """The ends of both logs, by the columns of `runs` that keep them."""
    marks = {}
    for name, log in (("page_mark", page_changes), ("corpus_mark", corpus_changes)):
        with transaction() as connection:
            lock_until_commit(connection, log.name)
            marks[name] = connection.scalar(select(func.max(log.c.change_id))) or 0
    return marks


def log_page_changes(connection: Connection, url_keys: Collection[UUID]) -> None:
    """Log those URLs whose latest page is not as last logged. The caller holds their locks, so others may log too."""
    lock_until_commit(connection, page_changes.name, shared=True)
    given = as_table([page_changes.c.url_key], zip(url_keys))
    page_id = select(urls.c.page_id).where(urls.c.url_key == given.c.url_key, ~urls.c.gone).correlate(given)
    digest = func.page_digest(literal_column(pages.name), type_=Uuid).label("content")
    now = lookup(
        select(pages.c.page_id, digest).where(pages.c.page_id == page_id.scalar_subquery(), pages.c.text != "")
    )
    logged = page_changes.alias()
    last = lookup(
        select(logged.c.content).where(logged.c.url_key == given.c.url_key).order_by(logged.c.change_id.desc()).limit(1)
    )
    changed = select(given.c.url_key, now.c.page_id, now.c.content).select_from(
        given.outerjoin(now, true()).outerjoin(last, true())
    )
    changed = changed.where(now.c.content.is_distinct_from(last.c.content))
    connection.execute(insert(page_changes).from_select(["url_key", "page_id", "content"], changed))


def log_corpus_changes(
    connection: Connection, run_id: int | None, url_keys: Collection[UUID], page_ids: Collection[int]
) -> None:
    """Log those URLs and pages whose row in `corpus` is not as last logged. Call it last before the commit."""
    lock_until_commit(connection, corpus_changes.name)
    given = as_table([corpus_changes.c.url_key], zip(url_keys))
    of_pages = select(cleaned_pages.c.url_key).where(is_among(cleaned_pages.c.page_id, page_ids))
    touched = union(select(given.c.url_key), of_pages).subquery()
    digest = func.content_digest(literal_column(corpus.name), type_=Uuid)
    cleaned = cleaned_pages.alias()
    page_id = select(cleaned.c.page_id).where(cleaned.c.url_key == touched.c.url_key).correlate(touched)
    row_digest = func.row_digest(literal_column(corpus.name), type_=Uuid).label("row_digest")
    now = lookup(
        select(corpus.c.page_id, digest.label("digest"), row_digest, corpus.c.capture_id).where(
            corpus.c.page_id == page_id.scalar_subquery()
        )
    )
    logged = corpus_changes.alias()
    of_url = select(logged.c.row_digest, logged.c.digest).where(logged.c.url_key == touched.c.url_key)
    last = lookup(of_url.order_by(logged.c.change_id.desc()).limit(1))

    last_id, size = _end_of_log(connection)
    growth = case((last.c.digest.is_(None), 1), (now.c.digest.is_(None), -1), else_=0)
    changed = (
        select(
            last_id + func.row_number().over(order_by=touched.c.url_key),
            literal(run_id, corpus_changes.c.run_id.type),
            touched.c.url_key,
            now.c.page_id,
            now.c.digest,
            size + func.sum(growth).over(order_by=touched.c.url_key),
            now.c.row_digest,
            now.c.capture_id,
        )
        .select_from(touched.outerjoin(now, true()).outerjoin(last, true()))
        .where(now.c.row_digest.is_distinct_from(last.c.row_digest))
    )
    connection.execute(insert(corpus_changes).from_select(list(corpus_changes.c), changed))


def _end_of_log(connection: Connection) -> tuple[int, int]:
    """The last change's id, and the corpus's size."""
    newest_first = select(*corpus_changes.c["change_id", "corpus_size"]).order_by(corpus_changes.c.change_id.desc())
    last_id, size = connection.execute(newest_first.limit(1)).first() or (0, 0)
    return last_id, size


def corpus_size(connection: Connection) -> int:
    return _end_of_log(connection)[1]


def corpus_figures(connection: Connection, run_id: int) -> dict[str, int]:
    """The pages that a run added, changed and removed, and the corpus's size before and after."""
    net = _net_changes(run_id)
    counts = dict(connection.execute(select(net.c.change, func.count()).group_by(net.c.change)).all())
    added, changed, removed = (counts.get(change, 0) for change in ("added", "changed", "removed"))
    after = corpus_size(connection)
    return {"before": after - added + removed, "after": after, "added": added, "changed": changed, "removed": removed}


def changed_pages(connection: Connection, run_id: int, change: str, count: int) -> Sequence[AnyRow]:
    """Each has its `url`, `title` and `word_count`, the `earlier_page_id` and `earlier_words`, and `why` it is out."""
    net = _net_changes(run_id)
    chosen = select(net).where(net.c.change == change).order_by(net.c.url_key).limit(count).subquery()
    page, earlier = pages.alias(), pages.alias()
    url = select(captures.c.url).where(captures.c.url_key == chosen.c.url_key).limit(1).scalar_subquery()
    is_duplicate = case((cleaned_pages.c.duplicate_of.is_not(None), "duplicate"))
    query = (
        select(
            url.label("url"),
            page.c.page_id,
            page.c.word_count,
            func.coalesce(page.c.title, earlier.c.title).label("title"),
        )
        .add_columns(earlier.c.page_id.label("earlier_page_id"), earlier.c.word_count.label("earlier_words"))
        .add_columns(func.coalesce(urls.c.why_gone, cleaned_pages.c.excluded, is_duplicate).label("why"))
        .select_from(chosen)
        .outerjoin(page, page.c.page_id == chosen.c.page_id)
        .outerjoin(earlier, earlier.c.page_id == chosen.c.earlier_page_id)
        .outerjoin(urls, urls.c.url_key == chosen.c.url_key)
        .outerjoin(cleaned_pages, cleaned_pages.c.url_key == chosen.c.url_key)
    )
    return connection.execute(query.order_by("url")).all()


def _net_changes(run_id: int) -> Subquery:
    """For each URL, its state after the run's last change against that before the first."""
    log, earlier_log, later_log = corpus_changes, corpus_changes.alias(), corpus_changes.alias()
    ends = select(log.c.url_key, func.min(log.c.change_id).label("first"), func.max(log.c.change_id).label("last"))
    span = ends.where(log.c.run_id == run_id).group_by(log.c.url_key).subquery()
    older = select(earlier_log).where(earlier_log.c.url_key == span.c.url_key, earlier_log.c.change_id < span.c.first)
    before = lookup(older.order_by(earlier_log.c.change_id.desc()).limit(1))
    after = lookup(select(later_log).where(later_log.c.change_id == span.c.last))
    change = case((before.c.digest.is_(None), "added"), (after.c.digest.is_(None), "removed"), else_="changed")
    return (
        select(span.c.url_key, change.label("change"), after.c.page_id, before.c.page_id.label("earlier_page_id"))
        .select_from(span.join(after, true()).outerjoin(before, true()))
        .where(after.c.digest.is_distinct_from(before.c.digest))
        .subquery()
    )
