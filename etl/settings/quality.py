"""Options of the quality gate and of drift."""

from etl.settings.options import Options, option


class QualityOptions(Options):
    max_failed_share: float = option(0.5, "Fail a run in which a larger share of inputs fails.", min=0, max=1)
    max_empty_share: float = option(0.5, "Fail a run in which a larger share of pages has no body.", min=0, max=1)
    min_estimated_f1: float = option(0.5, "Fail a run whose pages' mean confidence is lower.", min=0, max=1)
    max_fallback_share: float = option(
        0.5, "Fail a run in which the browser fails on a larger share of pages.", min=0, max=1
    )
    gate_pages: int = option(20, "Judge the empty and fallback shares and the F1 from this many pages on.", min=1)
    max_drifted_hosts: int | None = option(None, "Fail a run in which more hosts drift.", min=0)
    drift_factor: float = option(
        2.0, "How many times shorter or longer a body must be to have moved.", min=1, min_open=True
    )
