"""Options of body selection."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cssselect import HTMLTranslator, SelectorError
from pydantic import BeforeValidator, Field, PlainSerializer, PlainValidator

from etl.settings.options import Options, Several
from etl.web.urls import host_of


@dataclass(frozen=True, slots=True)
class HostSelector:
    """A CSS selector for the pages of a host and its subdomains, or of any host."""

    host: str  # as stored, or *
    css: str

    def __str__(self) -> str:
        return f"{self.host}={self.css}"

    def applies_to(self, host: str) -> bool:
        return self.host == "*" or f".{host}".endswith(f".{self.host}")


def _host_selector(given: object) -> HostSelector:
    host, _, css = (part.strip() for part in str(given).partition("="))
    if not css or not re.fullmatch(r"\*|[\w.-]+", host):
        raise ValueError(f"{str(given)!r} is not HOST=SELECTOR, such as example.com=.promo")
    try:
        HTMLTranslator().css_to_xpath(css)
    except SelectorError as error:
        raise ValueError(f"{css!r} is not a usable CSS selector: {error}") from None
    return HostSelector(host if host == "*" else host_of(f"http://{host}/"), css)


def _absolute(given: object) -> Path | None:
    """Workers may run in another folder."""
    return Path(str(given)).expanduser().absolute() if given else None


_HostSelectors = Several[Annotated[HostSelector, PlainValidator(_host_selector), PlainSerializer(str, return_type=str)]]


class ExtractOptions(Options):
    selector: Literal["learned", "rules"] = Field(
        default="learned", description="Choose the body by the model, or by rule."
    )
    model: Annotated[Path | None, BeforeValidator(_absolute)] = Field(
        default=None, description="A file from `pagecut train`, to use in place of the shipped model."
    )
    comments: bool = Field(default=False, description="Keep readers' comments in the text.")
    keep: _HostSelectors = Field(
        default=(), description="HOST=SELECTOR: always put these elements in the body (* for any host)."
    )
    drop: _HostSelectors = Field(
        default=(), description="HOST=SELECTOR: never put these elements in the body; wins over keep."
    )
    max_link_ratio: float = Field(
        default=0.35, ge=0, le=1, description="Under rules: the largest share of link text in a block."
    )
    body_left: float = Field(
        default=0.0, lt=1, description="Under rules: a block starts right of this share of the page's width."
    )
    body_right: float = Field(
        default=1.0, gt=0, description="Under rules: a block ends left of this share of the page's width."
    )
    body_top: float = Field(
        default=0.01, lt=1, description="Under rules: a block starts below this share of the page's height."
    )
    body_bottom: float = Field(
        default=0.99, gt=0, description="Under rules: a block ends above this share of the page's height."
    )
