"""The thresholds that fail a run."""

from etl.quality.figures import Figures
from etl.settings.run import QualityOptions


def faults(figures: Figures, options: QualityOptions) -> list[str]:
    """A line for each threshold that the run is past, naming its option."""
    found = []
    failed, empty = figures.get("failed_share") or 0, figures.get("empty_share") or 0
    f1, drifted = figures.get("estimated_f1"), figures.count("drifted_hosts")
    if failed > options.max_failed_share:
        found.append(f"{failed:.1%} of the inputs failed (max-failed-share is {options.max_failed_share:g})")
    if figures.count("extracted") >= options.gate_pages and empty > options.max_empty_share:
        found.append(f"{empty:.1%} of the pages have no body (max-empty-share is {options.max_empty_share:g})")
    if figures.pages >= options.gate_pages and f1 is not None and f1 < options.min_estimated_f1:
        found.append(f"the estimated F1 is {f1:.3f} (min-estimated-f1 is {options.min_estimated_f1:g})")
    fallbacks = figures.count("fallbacks") / max(1, figures.pages)
    if figures.pages >= options.gate_pages and fallbacks > options.max_fallback_share:
        limit = options.max_fallback_share
        found.append(f"the browser failed on {fallbacks:.1%} of the pages (max-fallback-share is {limit:g})")
    if options.max_drifted_hosts is not None and drifted > options.max_drifted_hosts:
        found.append(f"{counted(drifted, 'host')} drifted (max-drifted-hosts is {options.max_drifted_hosts})")
    return found


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
