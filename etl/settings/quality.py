"""Options of the quality gate."""

from pydantic import Field

from etl.settings.options import Options


class QualityOptions(Options):
    max_failed_share: float = Field(0.5, ge=0, le=1, description="Fail a run in which a larger share of inputs fails.")
