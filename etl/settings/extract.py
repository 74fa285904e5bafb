"""Options of body selection."""

from typing import Literal

from pydantic import Field

from etl.settings.options import Options


class ExtractOptions(Options):
    selector: Literal["learned", "rules"] = Field("learned", description="Choose the body by the model, or by rule.")
