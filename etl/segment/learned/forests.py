"""The shipped forests that weigh seams."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from etl.forest import Forest

MODELS = Path(__file__).parents[1] / "models"


@cache
def load_forest(name: str) -> Forest:
    stored = json.loads((MODELS / f"{name}.json").read_bytes())
    return Forest(
        np.array(stored["features"]), np.array(stored["thresholds"], np.float32), np.array(stored["leaves"], np.float32)
    )
