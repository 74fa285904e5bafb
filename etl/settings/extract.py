"""Options of body selection."""

from pathlib import Path
from typing import Literal

from etl.settings.options import Options, option


def host_and_selector(rule: str) -> tuple[str, str]:
    host, _, selector = rule.partition("=")
    return host.strip().lower(), selector.strip()


def _found_model(model: str) -> str | None:
    if not model:
        return None
    path = Path(model).expanduser().absolute()  # workers may run in another folder
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    return str(path)


def _checked_rules(rules: tuple[str, ...]) -> tuple[str, ...]:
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


class ExtractOptions(Options):
    selector: Literal["learned", "rules"] = option("learned", "Choose the body by the model, or by rule.")
    model: str | None = option(None, "A file from `pagecut train`, to use in place of the shipped model.", _found_model)
    comments: bool = option(False, "Keep readers' comments in the text.")
    keep: tuple[str, ...] = option(
        (), "HOST=SELECTOR: always put these elements in the body (* for any host).", _checked_rules
    )
    drop: tuple[str, ...] = option(
        (), "HOST=SELECTOR: never put these elements in the body; wins over keep.", _checked_rules
    )
    max_link_ratio: float = option(0.35, "Under rules: the largest share of link text in a block.", min=0, max=1)
    body_left: float = option(
        0.0, "Under rules: a block starts right of this share of the page's width.", max=1, max_open=True
    )
    body_right: float = option(
        1.0, "Under rules: a block ends left of this share of the page's width.", min=0, min_open=True
    )
    body_top: float = option(
        0.01, "Under rules: a block starts below this share of the page's height.", max=1, max_open=True
    )
    body_bottom: float = option(
        0.99, "Under rules: a block ends above this share of the page's height.", min=0, min_open=True
    )
