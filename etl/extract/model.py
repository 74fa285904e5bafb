"""A trained model and its file: NumPy arrays in a zip archive, with no pickle."""

import io
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from etl.errors import PagecutError
from etl.extract.features.inputs import Bags, Inputs
from etl.extract.identity import model_file
from etl.extract.network import Weights, forward, sigmoid
from etl.extract.prediction import Prediction
from etl.extract.words import HASH_BITS
from etl.forest import Forest
from etl.records.arrays import Numbers
from etl.settings.extract import ExtractOptions

FORMAT = 2
_FOREST_SAY = 0.25  # trees err in other places than the networks, and are less often sure
_PEER_PULL = 0.4  # how far a probability is drawn to the mean of the paragraphs with the same path


@dataclass
class Encoding:
    """How a page's inputs are put to a network."""

    means: Numbers
    scales: Numbers
    words: Numbers  # the hashes that have an embedding, from row 1 on
    labels: Numbers

    def encode(self, inputs: Inputs) -> Inputs:
        word_rows, label_rows = self._rows
        features = np.subtract(inputs.features, self.means, dtype=np.float32, order="C")
        features *= self.scales
        return replace(
            inputs,
            features=features.clip(-4, 4, out=features),
            words=Bags(word_rows.take(inputs.words.tokens), inputs.words.sizes),
            labels=Bags(label_rows.take(inputs.labels.tokens), inputs.labels.sizes),
        )

    @cached_property
    def _rows(self) -> Numbers:
        rows = np.zeros((2, 1 << HASH_BITS), np.uint16)
        for table, hashes in zip(rows, (self.words, self.labels), strict=True):
            table[hashes] = np.arange(1, len(hashes) + 1)
        return rows


@dataclass
class Model:
    encoding: Encoding
    networks: list[Weights]
    forest: Forest
    calibration: Numbers  # the coefficients of the confidence

    def predict(self, inputs: Inputs) -> Prediction:
        encoded = self.encoding.encode(inputs)
        logits = np.array([forward(weights, encoded).logits for weights in self.networks], np.float64)
        votes = inputs.masses @ logits[:, :, 1:].mean(0) / inputs.masses.sum()
        own, peers, sizes = sigmoid(logits[:, :, 0]).mean(0), inputs.contexts[0, :, -1], inputs.word_counts + 1
        shared = np.bincount(peers, own * sizes)[peers] / np.bincount(peers, sizes)[peers]
        own += _PEER_PULL * (shared - own)
        by_trees = sigmoid(self.forest.log_odds(inputs.features.T))
        return Prediction(own + _FOREST_SAY * (by_trees - own), votes, inputs.word_counts)

    def to_bytes(self) -> bytes:
        arrays = {name: getattr(self.encoding, name) for name in Encoding.__annotations__}
        arrays |= {name: getattr(self.forest, name) for name in Forest.__slots__}
        for number, weights in enumerate(self.networks):
            arrays |= {f"{number}.{name}": values.astype(np.float16) for name, values in weights.items()}
        file = io.BytesIO()
        np.savez(file, format=FORMAT, calibration=self.calibration, **arrays)
        return file.getvalue()


def load_model(options: ExtractOptions) -> Model:
    return _load(*model_file(options))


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
            encoding = Encoding(*(arrays[name] for name in Encoding.__annotations__))
            return Model(
                encoding,
                list(networks.values()),
                Forest(*(arrays[name] for name in Forest.__slots__)),
                arrays["calibration"],
            )
    except (BadZipFile, EOFError, KeyError, OSError, TypeError, ValueError):
        raise PagecutError(f"{path} is not a model from `pagecut train`") from None
