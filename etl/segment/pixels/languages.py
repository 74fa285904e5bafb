"""Which of Tesseract's languages a page is in."""

import unicodedata
from collections import Counter

from etl.records.layout import Layout
from etl.segment.ocr import MissingLanguageError, installed_languages, require
from etl.settings.recipe import SegmentOptions

_LATIN_DISCOUNT = 5  # the other scripts' models read Latin letters too, but not the other way round
_CHARACTERS_PER_KANA = 10  # Japanese has more kana than one in so many characters

_BY_SCRIPT = {
    "LATIN": "en:eng af:afr ca:cat cs:ces cy:cym da:dan de:deu es:spa et:est eu:eus fi:fin fr:fra ga:gle gl:glg hr:hrv "
    "hu:hun id:ind is:isl it:ita lt:lit lv:lav ms:msa nb:nor nl:nld no:nor pl:pol pt:por ro:ron sk:slk sl:slv sq:sqi "
    "sv:swe sw:swa tr:tur vi:vie",
    "CJK": "zh:chi_sim zh-hant:chi_tra zh-tw:chi_tra zh-hk:chi_tra ja:jpn",
    "CYRILLIC": "ru:rus be:bel bg:bul kk:kaz mk:mkd sr:srp uk:ukr",
    "ARABIC": "ar:ara fa:fas ur:urd",
    "DEVANAGARI": "hi:hin mr:mar ne:nep",
    "ARMENIAN": "hy:hye",
    "BENGALI": "bn:ben",
    "GEORGIAN": "ka:kat",
    "GREEK": "el:ell",
    "HANGUL": "ko:kor",
    "HEBREW": "he:heb",
    "TAMIL": "ta:tam",
    "TELUGU": "te:tel",
    "THAI": "th:tha",
}
# For each script, Tesseract's name by language tag. The first is the script's default.
_LANGUAGES = {script: dict(pair.split(":") for pair in pairs.split()) for script, pairs in _BY_SCRIPT.items()}


def choose_languages(layout: Layout, text: str, options: SegmentOptions) -> tuple[str, str | None]:
    """Return Tesseract's `-l` for a page, and a remark if English stands in for a language that is not installed.

    Raise MissingLanguageError where it cannot.
    """
    if options.ocr_languages != "auto":
        return options.ocr_languages, None
    language = language_of(layout, text)
    if language not in installed_languages() and language in _LANGUAGES["LATIN"].values():
        return "eng", f"ocr: read as English; {MissingLanguageError(language)}"
    require(language)
    return language, None


def language_of(layout: Layout, text: str) -> str:
    """The script of `text` decides, since templates often declare English; `lang` chooses within the script."""
    scripts: Counter[str] = Counter()
    for letter, count in Counter(filter(str.isalpha, text)).items():
        scripts[unicodedata.name(letter, "").partition(" ")[0]] += count
    kana = scripts["HIRAGANA"] + scripts["KATAKANA"]
    scripts["CJK"] += kana
    scripts["LATIN"] //= _LATIN_DISCOUNT
    script = max(_LANGUAGES, key=lambda name: scripts[name])
    if script == "CJK":
        if kana > scripts["CJK"] / _CHARACTERS_PER_KANA:
            return "jpn"
        simplified, traditional = (len(text.encode(codec, "ignore")) for codec in ("gb2312", "big5"))
        return "chi_tra" if traditional > simplified else "chi_sim"
    known = _LANGUAGES[script]
    if not scripts[script]:
        known = {tag: name for names in _LANGUAGES.values() for tag, name in names.items()}
    subtags = layout.attributes[0].get("lang", "").lower().replace("_", "-").split("-")
    return known.get("-".join(subtags[:2])) or known.get(subtags[0]) or next(iter(known.values()))
