"""Lets an alias give way to the page that it stands for.

What a page says of itself only settles which of two duplicates survives. So a wrong canonical URL costs no page.
"""

from collections.abc import Collection
from uuid import UUID

from more_itertools import chunked
from sqlalchemy import Connection

from etl.clean import duplicates
from etl.db import cleaning as db
from etl.db.cleaning import ALIAS_PENALTY, BucketMember
from etl.web.urls import url_key, without_tracking

_PAGES_AT_ONCE = 100


def alias_keys(url: str, canonical_url: str | None, moved_to: UUID | None) -> list[UUID]:
    """The other URLs that a page stands for."""
    named = {url_key(without_tracking(each)) for each in (url, canonical_url) if each}
    redirected = {moved_to} if moved_to else set()
    return sorted((named | redirected) - {url_key(url)})


def rank_aliases(connection: Connection, url_keys: Collection[UUID], least_similarity: float) -> set[int]:
    """Rank the aliases among these URLs and of these URLs. Return the ids of all pages that must be matched anew."""
    old_members: set[BucketMember] = set()
    new_members: set[BucketMember] = set()
    ranks = {}
    for aliases in chunked(db.aliases_around(connection, url_keys), _PAGES_AT_ONCE):
        page_ids = {page_id for alias in aliases for page_id in (alias.page_id, *alias.target_ids)}
        pages = duplicates.pages_to_compare(connection, page_ids)
        for page_id, rank, bucket_keys, target_ids in aliases:
            targets = [pages[each] for each in target_ids if each in pages and page_id in pages]
            gives_way = any(duplicates.similarity(pages[page_id], target, least_similarity) for target in targets)
            new_rank = rank % ALIAS_PENALTY + (ALIAS_PENALTY if gives_way else 0)
            if new_rank != rank:
                ranks[page_id] = new_rank
                old_members.update((key, rank, page_id) for key in bucket_keys)
                new_members.update((key, new_rank, page_id) for key in bucket_keys)
    if not ranks:
        return set()
    db.record_ranks(connection, ranks.items())
    return duplicates.replace_members(connection, old_members, new_members) | ranks.keys()
