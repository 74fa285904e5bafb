"""Every option, defined once for the command line, the DAGs and Python."""

from etl.settings.extract import ExtractOptions
from etl.settings.render import RenderOptions
from etl.settings.run import CleanOptions, FetchOptions, FilterOptions, QualityOptions, WorkOptions
from etl.settings.segment import SegmentOptions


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
