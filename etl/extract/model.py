"""A trained body model and its file: NumPy arrays in a zip archive, with no pickle."""

import hashlib
import io
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from etl.errors import PagecutError
from etl.extract.features.inputs import ModelInputs, TokenBags
from etl.extract.network import BODY_LOGIT, TYPE_LOGITS, Weights, forward, sigmoid
from etl.extract.prediction import Prediction
from etl.extract.words import HASH_BITS
from etl.forest import Forest
from etl.records.arrays import Numbers, group_sums
from etl.settings.options import OptionError
from etl.settings.recipe import ExtractOptions

FORMAT = 2
SHIPPED_MODEL = Path(__file__).with_name("body.model")

_FOREST_WEIGHT = 0.25  # trees err in other places than the networks, and are less often sure
_PEER_WEIGHT = 0.4  # how far a probability is drawn to the mean of the paragraphs with the same path
_MOST_DEVIATIONS = 4  # standardised features are clipped here, so that an odd page stays in the range of training


@dataclass
class InputEncoder:
    """Standardises a page's features, and turns its tokens into rows of the embeddings.

    The names of the fields are keys in the model's file.
    """

    means: Numbers
    scales: Numbers
    words: Numbers  # the hashes that have an embedding, from row 1 on
    labels: Numbers  # likewise

    def encode(self, inputs: ModelInputs) -> ModelInputs:
        """Return the inputs as a network reads them. A token without an embedding gets row 0."""
        word_rows, label_rows = self._rows_by_hash
        features = np.subtract(inputs.features, self.means, dtype=np.float32, order="C")
        features *= self.scales
        return replace(
            inputs,
            features=features.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS, out=features),
            words=TokenBags(word_rows.take(inputs.words.tokens), inputs.words.sizes),
            labels=TokenBags(label_rows.take(inputs.labels.tokens), inputs.labels.sizes),
        )

    @cached_property
    def _rows_by_hash(self) -> Numbers:
        tables = np.zeros((2, 1 << HASH_BITS), np.uint16)
        for table, hashes in zip(tables, (self.words, self.labels), strict=True):
            table[hashes] = np.arange(1, len(hashes) + 1)
        return tables


@dataclass
class Model:
    """An ensemble of networks and a forest of boosted trees, which says of each paragraph whether it is body."""

    encoder: InputEncoder
    networks: list[Weights]
    forest: Forest
    calibration: Numbers  # the coefficients of the confidence

    def predict(self, inputs: ModelInputs) -> Prediction:
        encoded = self.encoder.encode(inputs)
        logits = np.array([forward(weights, encoded).logits for weights in self.networks], np.float64)
        type_votes = inputs.masses @ logits[:, :, TYPE_LOGITS].mean(0) / inputs.masses.sum()

        probabilities = sigmoid(logits[:, :, BODY_LOGIT]).mean(0)
        sizes = inputs.word_counts + 1
        peer_means = group_sums(inputs.peers, probabilities * sizes) / group_sums(inputs.peers, sizes)
        probabilities += _PEER_WEIGHT * (peer_means - probabilities)
        by_forest = sigmoid(self.forest.log_odds(inputs.features.T))
        probabilities += _FOREST_WEIGHT * (by_forest - probabilities)
        return Prediction(probabilities, type_votes, inputs.word_counts)

    def to_bytes(self) -> bytes:
        """Return the content of the model's file, in which a network's weights have the keys NUMBER.NAME."""
        arrays = {each.name: getattr(part, each.name) for part in (self.encoder, self.forest) for each in fields(part)}
        for number, weights in enumerate(self.networks):
            arrays |= {f"{number}.{name}": values.astype(np.float16) for name, values in weights.items()}
        file = io.BytesIO()
        np.savez(file, format=FORMAT, calibration=self.calibration, **arrays)
        return file.getvalue()


def load_model(options: ExtractOptions) -> Model:
    """Return the model that the options name, read once for each state of its file.

    Raise PagecutError if the file is no model, or one of another FORMAT.
    """
    return _load(*_model_file(options))


def model_identity(options: ExtractOptions) -> str:
    """Return a digest that changes whenever the content of the model's file does."""
    return _digest(*_model_file(options))


def _model_file(options: ExtractOptions) -> tuple[Path, int]:
    """Return the path and the time of its last change: the key under which what was read from it may be cached."""
    path = options.model or SHIPPED_MODEL
    if not path.is_file():
        raise OptionError("model", f"there is no file {path}")
    return path, path.stat().st_mtime_ns


@lru_cache(maxsize=4)
def _digest(path: Path, _changed: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


@lru_cache(maxsize=4)
def _load(path: Path, _changed: int) -> Model:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            if arrays["format"] != FORMAT:
                raise PagecutError(f"{path} is a model of another version of pagecut: train it again")
            networks: dict[str, Weights] = {}
            for key in arrays:
                number, _, name = key.partition(".")
                if name:
                    networks.setdefault(number, {})[name] = arrays[key].astype(np.float32)
            encoder = InputEncoder(*(arrays[each.name] for each in fields(InputEncoder)))
            forest = Forest(*(arrays[each.name] for each in fields(Forest)))
            return Model(encoder, list(networks.values()), forest, arrays["calibration"])
    except (BadZipFile, EOFError, KeyError, OSError, TypeError, ValueError):
        raise PagecutError(f"{path} is not a model from `pagecut train`") from None
