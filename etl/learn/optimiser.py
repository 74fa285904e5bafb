"""Muon for the layers' matrices, which it trains in few steps; plain steps for the embeddings; Adam for the rest."""

import numpy as np

from etl.extract.network import Weights
from etl.records.arrays import Numbers

MATRIX_RATE = 0.015
MATRIX_DECAY = 0.2
ADAM_RATE = 0.004
EMBEDDING_RATE = 0.008
EMBEDDING_DECAY = 0.1


class Optimiser:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._momenta = {name: np.zeros_like(values) for name, values in weights.items()}
        self._squares = {name: np.zeros_like(values) for name, values in weights.items()}
        self._steps = 0

    def step(self, gradients: Weights, pace: float) -> None:
        """`pace` scales every rate."""
        self._steps += 1
        for name, gradient in gradients.items():
            values, momentum, squares = self._weights[name], self._momenta[name], self._squares[name]
            if name in ("words", "labels"):
                # One scale for the whole table: a rare token then moves little, and cannot memorise its pages.
                squares[0, 0] += 0.01 * (np.vdot(gradient, gradient) / gradient.size - squares[0, 0])
                values *= 1 - pace * EMBEDDING_RATE * EMBEDDING_DECAY
                values -= gradient * float(
                    pace * EMBEDDING_RATE / np.sqrt(squares[0, 0] / (1 - 0.99**self._steps) + 1e-16)
                )
                continue
            momentum += 0.1 * (gradient - momentum)
            if name.startswith(("layer", "message")):
                values *= 1 - pace * MATRIX_RATE * MATRIX_DECAY
                values -= pace * MATRIX_RATE * _orthogonalised(0.9 * momentum + 0.1 * gradient)
            else:
                squares += 0.01 * (gradient * gradient - squares)
                values -= pace * ADAM_RATE * momentum / (np.sqrt(squares / (1 - 0.99**self._steps)) + 1e-8)


def _orthogonalised(gradient: Numbers) -> Numbers:
    """A tall matrix with its singular values brought near to 1, by Newton-Schulz steps."""
    matrix: Numbers = gradient / (np.linalg.norm(gradient) + 1e-12)
    for _ in range(5):
        gram = matrix.T @ matrix
        matrix = 3.4445 * matrix + matrix @ (2.0315 * gram @ gram - 4.775 * gram)
    return matrix
