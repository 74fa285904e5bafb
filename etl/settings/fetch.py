"""Options of fetching. Proxies and passwords come from the environment, since options are stored and shown."""

from pydantic import Field

from etl.settings.options import Options


class FetchOptions(Options):
    host_delay: float = Field(1.0, ge=0, le=86_400, description="Seconds between requests to one host.")
    allow_private: bool = Field(False, description="Allow private and loopback addresses.")
    user_agent: str = Field(
        "pagecut/0.1",
        pattern=r"^[A-Za-z][ -~]*$",
        description="The User-Agent header, in ASCII. Its product name is the one looked up in robots.txt.",
    )
    fetch_timeout: float = Field(30.0, gt=0, le=86_400, description="Seconds allowed for one whole response.")
    fetch_retries: int = Field(2, ge=0, le=10, description="Further tries after a lost connection, a 429 or a 5xx.")
    fetch_budget: float = Field(
        0.0, ge=0, description="Seconds into a run after which URLs are left for the next one; 0 is no limit."
    )
