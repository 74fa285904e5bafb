"""Options of fetching. Proxies and passwords come from the environment, since options are stored and shown."""

from etl.settings.options import Options, option


def _as_header(user_agent: str) -> str:
    if not (user_agent[:1].isalpha() and user_agent.isascii() and user_agent.isprintable()):
        raise ValueError("give one line of ASCII that starts with a letter")
    return user_agent


class FetchOptions(Options):
    host_delay: float = option(1.0, "Seconds between requests to one host.", min=0, max=86_400)
    allow_private: bool = option(False, "Allow private and loopback addresses.")
    user_agent: str = option(
        "pagecut/0.1",
        "The User-Agent header, in ASCII. Its product name is the one looked up in robots.txt.",
        _as_header,
    )
    fetch_timeout: float = option(30.0, "Seconds allowed for one whole response.", min=0, min_open=True, max=86_400)
    fetch_retries: int = option(2, "Further tries after a lost connection, a 429 or a 5xx.", min=0, max=10)
    fetch_budget: float = option(
        0.0, "Seconds into a run after which URLs are left for the next one; 0 is no limit.", min=0
    )
