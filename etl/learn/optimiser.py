"""Muon for the layers' matrices, which it trains in few steps; RMSProp for the embeddings; Adam for the rest."""

import numpy as np

from etl.extract.network import Weights
from etl.records.arrays import Numbers

_MUON_LEARNING_RATE, _MUON_WEIGHT_DECAY = 0.015, 0.2
_EMBEDDING_LEARNING_RATE, _EMBEDDING_WEIGHT_DECAY = 0.008, 0.1
_ADAM_LEARNING_RATE = 0.004
# The newest gradient's share in the moving averages of gradients and of their squares: Adam's 1 - beta1 and 1 - beta2.
_MOMENTUM_UPDATE, _SQUARES_UPDATE = 0.1, 0.01
# The learning rate schedule: a linear warm-up from a tenth, over about 3% of training, and then a linear decay to 0.
_WARM_UP_START, _WARM_UP_SPEED = 0.1, 30
# Muon's quintic iteration.
_NEWTON_SCHULZ_STEPS = 5
_NEWTON_SCHULZ_COEFFICIENTS = 3.4445, -4.775, 2.0315


class Optimiser:
    """Updates the weights in place."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._momenta = {name: np.zeros_like(values) for name, values in weights.items()}
        self._squares = {name: np.zeros_like(values) for name, values in weights.items()}
        self._steps = 0

    def step(self, gradients: Weights, progress: float) -> None:
        """Take one step. `progress` is the share of training that is done, which sets the learning rates."""
        self._steps += 1
        schedule = min(_WARM_UP_START + _WARM_UP_SPEED * progress, 1 - progress)
        for name, gradient in gradients.items():
            if name in ("words", "labels"):
                self._embedding_step(name, gradient, schedule * _EMBEDDING_LEARNING_RATE)
            elif name.startswith(("layer", "message")):
                self._muon_step(name, gradient, schedule * _MUON_LEARNING_RATE)
            else:
                self._adam_step(name, gradient, schedule * _ADAM_LEARNING_RATE)

    def _embedding_step(self, name: str, gradient: Numbers, learning_rate: float) -> None:
        """RMSProp with one scale for the whole table: a rare token then moves little, and cannot memorise its pages."""
        squares = self._squares[name]
        mean_square = np.vdot(gradient, gradient) / gradient.size
        squares[0, 0] += _SQUARES_UPDATE * (mean_square - squares[0, 0])
        scale = np.sqrt(squares[0, 0] / self._bias_correction() + 1e-16)
        self._weights[name] *= 1 - learning_rate * _EMBEDDING_WEIGHT_DECAY
        self._weights[name] -= gradient * float(learning_rate / scale)

    def _muon_step(self, name: str, gradient: Numbers, learning_rate: float) -> None:
        momentum = self._update_momentum(name, gradient)
        nesterov = (1 - _MOMENTUM_UPDATE) * momentum + _MOMENTUM_UPDATE * gradient
        self._weights[name] *= 1 - learning_rate * _MUON_WEIGHT_DECAY
        self._weights[name] -= learning_rate * _orthogonalised(nesterov)

    def _adam_step(self, name: str, gradient: Numbers, learning_rate: float) -> None:
        momentum, squares = self._update_momentum(name, gradient), self._squares[name]
        squares += _SQUARES_UPDATE * (gradient * gradient - squares)
        scale = np.sqrt(squares / self._bias_correction()) + 1e-8
        self._weights[name] -= learning_rate * momentum / scale

    def _update_momentum(self, name: str, gradient: Numbers) -> Numbers:
        momentum = self._momenta[name]
        momentum += _MOMENTUM_UPDATE * (gradient - momentum)
        return momentum

    def _bias_correction(self) -> float:
        """Return the total weight in the average of squares, which starts at zero."""
        return 1 - (1 - _SQUARES_UPDATE) ** self._steps


def _orthogonalised(gradient: Numbers) -> Numbers:
    """Return a tall matrix with its singular values brought near to 1, by Newton-Schulz steps."""
    linear, cubic, quintic = _NEWTON_SCHULZ_COEFFICIENTS
    matrix: Numbers = gradient / (np.linalg.norm(gradient) + 1e-12)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrix.T @ matrix
        matrix = linear * matrix + matrix @ (quintic * gram @ gram + cubic * gram)
    return matrix
