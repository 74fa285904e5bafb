"""Options of the quality gate and of drift."""

from pydantic import Field

from etl.settings.options import Options


class QualityOptions(Options):
    max_failed_share: float = Field(0.5, ge=0, le=1, description="Fail a run in which a larger share of inputs fails.")
    max_empty_share: float = Field(
        0.5, ge=0, le=1, description="Fail a run in which a larger share of pages has no body."
    )
    min_estimated_f1: float = Field(0.5, ge=0, le=1, description="Fail a run whose pages' mean confidence is lower.")
    max_fallback_share: float = Field(
        0.5, ge=0, le=1, description="Fail a run in which the browser fails on a larger share of pages."
    )
    gate_pages: int = Field(
        20, ge=1, description="Judge the empty and fallback shares and the F1 from this many pages on."
    )
    max_drifted_hosts: int | None = Field(None, ge=0, description="Fail a run in which more hosts drift.")
    drift_factor: float = Field(2, gt=1, description="How many times shorter or longer a body must be to have moved.")
