"""What a selector says of a page's paragraphs."""

from dataclasses import dataclass, field

from etl.extract.tree import Mask, Numbers


@dataclass(slots=True)
class Selection:
    """The arrays are per paragraph."""

    kept: Mask
    scores: Numbers  # 0 to 1
    confidence: float
    page_type: str | None = None
    reasons: dict[int, str] = field(default_factory=dict)  # where something other than the score decided

    def overrule(self, paragraphs: Mask, *, keep: bool, reason: str) -> None:
        changed = paragraphs & (self.kept != keep)
        self.kept[changed] = keep
        self.reasons.update(dict.fromkeys(changed.nonzero()[0].tolist(), reason))
