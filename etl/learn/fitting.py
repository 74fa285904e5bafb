"""A whole model from the training set: its networks, its forest, and the calibration of its confidence."""

from collections.abc import Callable

import numpy as np

from etl.extract.model import InputEncoder, Model
from etl.extract.network import sigmoid
from etl.extract.prediction import UNCALIBRATED, Prediction
from etl.learn.dataset import Example, TrainingPage
from etl.learn.sites import fold_of
from etl.learn.training import fit_encoder, train_forest, train_network
from etl.records.arrays import Numbers

NETWORKS = 2  # in the ensemble
EPOCHS = 6
_FEWEST_SEEN = 1500  # pages over all epochs, so that a small set gets enough steps too
_FEWEST_TO_CALIBRATE = 300  # sites
_SLICES = 13  # of the sites, to halve them by; an odd number, so that a cross-validation's folds are all in both halves
_NEWTON_STEPS = 20


def steps_for(pages: list[TrainingPage]) -> int:
    """Return how often `fit_model` calls `on_epoch` for these pages."""
    return NETWORKS * _epochs(pages) + sum(map(_epochs, _halves(pages)))


def fit_model(pages: list[TrainingPage], on_epoch: Callable[[], object] = lambda: None) -> Model:
    """Return a model trained on the pages. Its confidence is calibrated only if they come from enough sites."""
    encoder = fit_encoder(pages)
    model = _fit(pages, encoder, NETWORKS, on_epoch)
    model.calibration = _calibrate(_held_out_predictions(pages, encoder, on_epoch))
    return model


def _fit(pages: list[TrainingPage], encoder: InputEncoder, networks: int, on_epoch: Callable[[], object]) -> Model:
    trained = [train_network(pages, encoder, _epochs(pages), seed, on_epoch) for seed in range(networks)]
    return Model(encoder, trained, train_forest(pages), UNCALIBRATED)


def _epochs(pages: list[TrainingPage]) -> int:
    return max(EPOCHS, _FEWEST_SEEN // len(pages))


def _halves(pages: list[TrainingPage]) -> list[list[TrainingPage]]:
    """Return the pages in two halves that share no site, or no halves if there are too few sites to calibrate on."""
    if len({page.site for page in pages}) < _FEWEST_TO_CALIBRATE:
        return []
    return [[page for page in pages if fold_of(page.site, _SLICES) % 2 == half] for half in range(2)]


def _held_out_predictions(
    pages: list[TrainingPage], encoder: InputEncoder, on_epoch: Callable[[], object]
) -> list[tuple[Example, Prediction]]:
    """Return what a model of each half of the sites says of the other half: a two-fold cross-validation."""
    halves, predictions = _halves(pages), []
    for training, held_out in zip(halves, reversed(halves), strict=True):
        model = _fit(training, encoder, 1, on_epoch)
        examples = [page.examples[0] for page in held_out]
        predictions += [(example, model.predict(example.inputs)) for example in examples]
    return predictions


def _calibrate(held_out: list[tuple[Example, Prediction]]) -> Numbers:
    """Return the coefficients that fit the confidence to the F1 that these predictions really score."""
    features, scores = [], []
    for example, prediction in held_out:
        if example.true_words:
            kept = prediction.best_choice()
            hits = (prediction.words * example.targets) @ kept
            features.append(prediction.confidence_features(kept))
            scores.append(2 * hits / (prediction.words @ kept + example.true_words))
    return _logistic_regression(np.array(features), np.array(scores)) if features else UNCALIBRATED


def _logistic_regression(features: Numbers, targets: Numbers) -> Numbers:
    """Return the coefficients by Newton's method, with an L2 penalty on their distance from UNCALIBRATED."""
    coefficients = UNCALIBRATED
    for _ in range(_NEWTON_STEPS):
        estimates = sigmoid(features @ coefficients)
        gradient = features.T @ (estimates - targets) + (coefficients - UNCALIBRATED)
        hessian = (features.T * estimates * (1 - estimates)) @ features + np.eye(len(coefficients))
        coefficients = coefficients - np.linalg.solve(hessian, gradient)
    return coefficients
