"""Dates as pages write them."""

import re
from contextlib import suppress
from datetime import date

# The start of each month's name in the main languages of Europe, Turkish and Indonesian.
_MONTH_STEMS = (
    "jan jän ene gen янв січ stycz ιαν oca",
    "feb fév fev фев лют lut φεβ şub",
    "mar mär maa mrz мар бер μαρ μάρ",
    "apr avr abr апр кві kwie απρ nis",
    "may mai mag mei maj мая май тра μαΐ μαι μάι",
    "jun juin giu июн чер czerw ιουν ιούν haz",
    "jul juil lug июл лип lip ιουλ ιούλ tem",
    "aug aoû aou ago agu авг сер sierp αυγ αύγ ağu",
    "sep set сен вер wrze σεπ eyl",
    "oct okt ott out окт жов paźdz οκτ eki",
    "nov ноя лис listop νοε νοέ kas",
    "dec dez déc dic des дек гру grud δεκ ara",
)
_MONTHS = {stem: month for month, stems in enumerate(_MONTH_STEMS, 1) for stem in stems.split()}
_YEAR, _NAME = r"(?P<year>(?:19|20)\d\d)", r"(?P<month>[^\W\d_]{3,12})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º)?"
_HAS_YEAR = re.compile(r"(?:19|20)\d\d|\d\.\d\d\.\d\d")
_FORMS = [
    re.compile(form)
    for form in (
        rf"(?<!\d){_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?!\d(?!\d:))",
        rf"(?<![\d:]){_DAY}[. -]{{0,2}}(?:de |of )?{_NAME}[., -]{{1,3}}(?:de )?{_YEAR}",
        rf"\b{_NAME}\.? {_DAY}(?:, ?| ){_YEAR}",
        rf"(?<![\d.])(?P<day>\d\d?)(?P<mark>[./-]) ?(?P<month>\d\d?)(?P=mark) ?{_YEAR}",
        r"(?<![\w.])(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>[0-3]\d)(?![\d.])",
        rf"^{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:T|\d{{4,6}}$|$)",
    )
]


def first_date(text: str, *, month_first: bool = False) -> tuple[date, int] | None:
    """The first whole date in the text, and where it starts. `month_first` settles 03/04/2020."""
    found = []
    for form in _FORMS if _HAS_YEAR.search(text) else ():
        for match in form.finditer(text):
            year, month, day = int(match["year"]), _month(match["month"]), int(match["day"])
            if match.groupdict().get("mark") in ("/", "-") and day <= 12 and (month_first or month > 12):
                month, day = day, month
            with suppress(ValueError):
                written = date(year + 2000 * (year < 100), month, day)
                found += [(written, match.start())] if written != date(1970, 1, 1) else []
    return min(found, key=lambda entry: entry[1], default=None)


def _month(written: str) -> int:
    if written.isdecimal():
        return int(written)
    name = written.lower()
    return next((_MONTHS[name[:length]] for length in (6, 5, 4, 3) if name[:length] in _MONTHS), 0)
