"""The options in the command's help, Airflow's form and the settings page: the common ones first."""

from collections.abc import Collection

from etl.settings.recipe import ExtractOptions, RenderOptions, SegmentOptions
from etl.settings.run import CleanOptions, CrawlOptions, FetchOptions, FilterOptions, QualityOptions, WorkOptions

COMMON = "Common options"
_SECTIONS: dict[str, Collection[str]] = {
    COMMON: ("crawl", "reader", "languages", "allow_private", "host_delay", "user_agent", "keep", "drop", "workers"),
    "Crawling and fetching": [*CrawlOptions.model_fields, *FetchOptions.model_fields],
    "Which pages to take": FilterOptions.model_fields,
    "What the corpus keeps": CleanOptions.model_fields,
    "Rendering and choosing the body": [*RenderOptions.model_fields, "comments", "model", "ocr", "ocr_languages"],
    "When a run fails": QualityOptions.model_fields,
    "Limits and storage": WorkOptions.model_fields,
    "Advanced: blocks and the rule selector": [*SegmentOptions.model_fields, *ExtractOptions.model_fields],
}


def in_sections(names: Collection[str]) -> dict[str, list[str]]:
    """Each of the names under the first title that has it."""
    left, found = set(names), {}
    for title, members in _SECTIONS.items():
        if own := [name for name in members if name in left]:
            found[title] = own
            left.difference_update(own)
    return found
