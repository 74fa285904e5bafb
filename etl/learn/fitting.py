"""A whole model from lessons: its networks, and the calibration of its confidence."""

from collections.abc import Callable

import numpy as np

from etl.extract.model import Encoding, Model
from etl.extract.network import Weights, sigmoid
from etl.extract.prediction import UNCALIBRATED
from etl.extract.tree import Numbers
from etl.learn.lessons import Lesson
from etl.learn.sites import fold_of
from etl.learn.training import fit_encoding, train_network

NETWORKS = 2
EPOCHS = 6
_SLICES = 13  # each network leaves one slice of the sites out, and the confidence is fitted on what it says of them
_FEWEST_TO_CALIBRATE = 300  # sites
_FEWEST_SEEN = 1500  # pages over all epochs, so that a small set gets enough steps too


def epochs_for(lessons: list[Lesson]) -> int:
    return max(EPOCHS, _FEWEST_SEEN // len(lessons))


def fit_model(lessons: list[Lesson], advance: Callable[[], object] = lambda: None) -> Model:
    """`advance` is called after each epoch of each network."""
    encoding = fit_encoding(lessons)
    networks = []
    for number in range(NETWORKS):
        spared = _spared_sites(lessons, number)
        taught = [lesson for lesson in lessons if lesson.site not in spared]
        networks.append(train_network(taught, encoding, epochs_for(lessons), number, advance))
    return Model(encoding, networks, _calibration(lessons, encoding, networks))


def _spared_sites(lessons: list[Lesson], network: int) -> set[str]:
    sites = {lesson.site for lesson in lessons}
    return (
        {site for site in sites if fold_of(site, _SLICES) == network} if len(sites) >= _FEWEST_TO_CALIBRATE else set()
    )


def _calibration(lessons: list[Lesson], encoding: Encoding, networks: list[Weights]) -> Numbers:
    signs, scores = [], []
    for number, network in enumerate(networks):
        alone, spared = Model(encoding, [network], UNCALIBRATED), _spared_sites(lessons, number)
        for lesson in lessons:
            if lesson.site in spared and (example := lesson.versions[0]).true_words:
                prediction = alone.predict(example.inputs)
                kept = prediction.best_choice()
                hits = (prediction.words * example.targets) @ kept
                signs.append(prediction.signs_of_quality(kept))
                scores.append(2 * hits / (prediction.words @ kept + example.true_words))
    return _regression(np.array(signs), np.array(scores)) if signs else UNCALIBRATED


def _regression(signs: Numbers, scores: Numbers) -> Numbers:
    """Logistic regression by Newton's method, drawn towards the uncalibrated confidence."""
    coefficients = UNCALIBRATED
    for _ in range(20):
        estimates = sigmoid(signs @ coefficients)
        slope = signs.T @ (estimates - scores) + (coefficients - UNCALIBRATED)
        curvature = (signs.T * estimates * (1 - estimates)) @ signs + np.eye(len(coefficients))
        coefficients = coefficients - np.linalg.solve(curvature, slope)
    return coefficients
