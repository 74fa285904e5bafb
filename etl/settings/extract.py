"""Options of body selection."""

from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from etl.settings.options import Options


def host_and_selector(rule: str) -> tuple[str, str]:
    host, _, selector = rule.partition("=")
    return host.strip().lower(), selector.strip()


class ExtractOptions(Options):
    selector: Literal["learned", "rules"] = Field("learned", description="Choose the body by the model, or by rule.")
    model: str | None = Field(None, description="A file from `pagecut train`, to use in place of the shipped model.")
    comments: bool = Field(False, description="Keep readers' comments in the text.")
    keep: tuple[str, ...] = Field(
        (), description="HOST=SELECTOR: always put these elements in the body (* for any host)."
    )
    drop: tuple[str, ...] = Field(
        (), description="HOST=SELECTOR: never put these elements in the body; wins over keep."
    )
    max_link_ratio: float = Field(
        0.35, ge=0, le=1, description="Under rules: the largest share of link text in a block."
    )
    body_left: float = Field(
        0.0, lt=1, description="Under rules: a block starts right of this share of the page's width."
    )
    body_right: float = Field(
        1.0, gt=0, description="Under rules: a block ends left of this share of the page's width."
    )
    body_top: float = Field(
        0.01, lt=1, description="Under rules: a block starts below this share of the page's height."
    )
    body_bottom: float = Field(
        0.99, gt=0, description="Under rules: a block ends above this share of the page's height."
    )

    @field_validator("model")
    @classmethod
    def _find_model(cls, model: str | None) -> str | None:
        if not model:
            return None
        path = Path(model).expanduser().absolute()  # workers may run in another folder
        if not path.is_file():
            raise ValueError(f"there is no file {path}")
        return str(path)

    @field_validator("keep", "drop")
    @classmethod
    def _check_selectors(cls, rules: tuple[str, ...]) -> tuple[str, ...]:
        for rule in rules:
            from cssselect import HTMLTranslator, SelectorError

            host, selector = host_and_selector(rule)
            if not selector or not (host == "*" or host.replace(".", "").replace("-", "").replace("_", "").isalnum()):
                raise ValueError(f"{rule!r} is not HOST=SELECTOR, such as example.com=.promo")
            try:
                HTMLTranslator().css_to_xpath(selector)
            except SelectorError as error:
                raise ValueError(f"{selector!r} is not a usable CSS selector: {error}") from None
        return rules
