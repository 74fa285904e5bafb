import pytest

from etl.errors import PagecutError
from etl.settings.collections import choose_collection
from etl.settings.config import collection_config, effective_settings, load_config

TWO = """
[collections.default]
host_delay = 2

[collections.docs]
sources = ["https://docs.example.org/sitemap.xml", "lists/urls.txt"]
schedule = "0 3 * * *"
host-delay = 3
min_words = 3
languages = ["en"]
"""


@pytest.mark.parametrize("text", [TWO, "\ufeff" + TWO.replace("\n", "\r\n")])
def test_a_flag_wins_over_a_variable_and_a_variable_over_the_file(config, home, monkeypatch, text):
    config(text)
    assert effective_settings({}).host_delay == 2
    choose_collection("docs")
    monkeypatch.setenv("PAGECUT_MIN_WORDS", "5")
    monkeypatch.setenv("PAGECUT_LANGUAGES", "fr")
    settings = effective_settings({"languages": ["de"], "reader": None})
    assert (settings.host_delay, settings.min_words, settings.languages) == (3, 5, ("de",))
    assert collection_config("docs").sources[1] == str(home / "lists/urls.txt")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TWO + "langauges = ['de']", "line 11: there is no key langauges; did you mean languages?"),
        (TWO.replace("delay = 3", "delay = -3"), "line 8: host_delay: -3 is not greater than or equal to 0"),
        (TWO.replace("0 3 * * *", "nightly"), "line 7: schedule: 'nightly' is not a cron expression"),
        (TWO.replace('["en"]', '["english"]'), "line 10: languages: give two-letter codes"),
        ("[collection.docs]", "line 1: there is no key or table collection; did you mean collections?"),
        ("\nreader = 'markup'", "line 2: there is no key or table reader; put it under [collections.default]"),
        ("[collections.My Docs]", "line 1"),
        ("\n[collections.Docs]", "line 2: 'Docs' cannot name a collection"),
        ("[sites]\nmatch = 'a.example'", "line 1: write each site's rule under [[sites]]"),
        ("[[sites]]\nmatch = 'a.example'\n[[sites]]\nbody = 'p'", "line 3: this rule does not say which site"),
        ("[[sites]]\nmatch = 'a'\nbody = 'p'\n[[sites]]\nmatch = 'b'\nbody = 'p >'", "line 6: body: 'p >' is not"),
        ("[[sites]]\nmatch = 'a'\ntitle = '//h1['", "line 3: title: '//h1[' is not usable XPath"),
        ("[[sites]]\nmatch = 'a'\ndate = 'time'\n", "line 3: there is no key date"),
        ("[[sites]]\nmatch = 'a'\n[[sites]]\nmatch = 'https://A/'", "line 4: there is a rule for a already"),
    ],
)
def test_a_fault_gets_one_line_with_its_place(config, text, message):
    config(text)
    with pytest.raises(PagecutError) as raised:
        load_config()
    assert "pagecut.toml" in str(raised.value) and message in str(raised.value) and "\n" not in str(raised.value)


def test_a_file_that_is_named_must_be_there(monkeypatch, tmp_path):
    monkeypatch.setenv("PAGECUT_CONFIG", str(tmp_path / "absent.toml"))
    with pytest.raises(PagecutError, match="no such file"):
        load_config()
