"""Options of fetching."""

from pydantic import Field

from etl.settings.options import Options


class FetchOptions(Options):
    host_delay: float = Field(1.0, ge=0, description="Seconds between requests to one host.")
    allow_private: bool = Field(False, description="Allow private and loopback addresses.")
