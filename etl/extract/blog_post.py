"""A short post under which readers wrote more than its author did. The model takes it for a forum's thread."""

from etl.extract.page import PROSE_WORDS, AnalysedPage
from etl.extract.roles import comment_sections
from etl.records import class_names
from etl.records.arrays import Mask

_BEFORE_POST = 11  # paragraphs from the headline: dates, credits and share buttons


def post_above_comments(page: AnalysedPage, page_type: str) -> Mask | None:
    """Return the paragraphs of the page's one marked-up entry, if comments follow it and would be taken for body."""
    if page_type not in ("forum", "article") or page.headline is None:
        return None
    tree, names = page.tree, page.paragraphs.names
    first_word, second_word = class_names.ENTRY_CONTENT_PAIR
    entries = tree.outermost(names.having(first_word) & names.having(second_word)).nonzero()[0]
    if len(entries) != 1:
        return None
    if tree.within(names.having(class_names.DISCUSSION))[entries[0]]:  # some forums are built of posts and comments
        return None
    if not comment_sections(page.paragraphs)[tree.ends[entries[0]] :].any():
        return None
    post = page.paragraphs.within(tree.mask(entries))
    follows_headline = 0 < post.argmax() - page.headline <= _BEFORE_POST
    # An article's comments are ruled out anyway, unless the first prose on the page is theirs.
    has_prose = (page.word_counts[post] > PROSE_WORDS).any()
    return post if follows_headline and (page_type == "forum" or not has_prose) else None
