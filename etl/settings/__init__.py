"""Every option, defined once for the command line, the DAGs and Python."""

from etl.settings.recipe import ExtractOptions, RenderOptions, SegmentOptions
from etl.settings.run import CleanOptions, FetchOptions, FilterOptions, QualityOptions, WorkOptions


class Settings(
    QualityOptions,
    CleanOptions,
    FilterOptions,
    FetchOptions,
    WorkOptions,
    ExtractOptions,
    SegmentOptions,
    RenderOptions,
):
    """The options of all stages."""


RECIPE_GROUPS = (RenderOptions, SegmentOptions, ExtractOptions)  # these decide a page's result
REEXTRACT_GROUPS = (SegmentOptions, ExtractOptions, WorkOptions, FilterOptions, CleanOptions, QualityOptions)
BACKFILL_GROUPS = (RenderOptions, *REEXTRACT_GROUPS)
