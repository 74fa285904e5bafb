"""Every option, defined once for the command line, the DAGs and Python."""

from typing import Annotated, Self

from pydantic import AfterValidator
from pydantic.json_schema import SkipJsonSchema

from etl.settings.recipe import ExtractOptions, RenderOptions, SegmentOptions
from etl.settings.run import CleanOptions, CrawlOptions, FetchOptions, FilterOptions, QualityOptions, WorkOptions
from etl.settings.sites import SiteRule, most_specific_first


class Settings(
    QualityOptions,
    CleanOptions,
    FilterOptions,
    FetchOptions,
    CrawlOptions,
    WorkOptions,
    ExtractOptions,
    SegmentOptions,
    RenderOptions,
):
    """The options of all stages, and what else `pagecut.toml` gives a run."""

    sites: SkipJsonSchema[Annotated[tuple[SiteRule, ...], AfterValidator(most_specific_first)]] = ()
    lasting: SkipJsonSchema[tuple[str, ...]] = ()  # the options that come from the file or a variable, and no flag

    def rule_for(self, url: str) -> SiteRule | None:
        return next((rule for rule in self.sites if rule.applies_to(url)), None)

    def for_url(self, url: str) -> Self:
        return self.model_copy(update={"site": self.rule_for(url)}) if self.sites else self


RECIPE_GROUPS = (RenderOptions, SegmentOptions, ExtractOptions)  # these decide a page's result
REEXTRACT_GROUPS = (SegmentOptions, ExtractOptions, WorkOptions, FilterOptions, CleanOptions, QualityOptions)
BACKFILL_GROUPS = (RenderOptions, FetchOptions, *REEXTRACT_GROUPS)  # an archive may lie at an http(s) URL
