"""Every option, defined once for the command line, the DAGs and Python."""

from etl.settings.clean import CleanOptions
from etl.settings.extract import ExtractOptions
from etl.settings.fetch import FetchOptions
from etl.settings.quality import QualityOptions
from etl.settings.render import RenderOptions
from etl.settings.run import FilterOptions, WorkOptions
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


REEXTRACT_GROUPS = (SegmentOptions, ExtractOptions, WorkOptions, FilterOptions, CleanOptions, QualityOptions)
BACKFILL_GROUPS = (RenderOptions, *REEXTRACT_GROUPS)
