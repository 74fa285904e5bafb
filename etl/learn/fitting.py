"""A whole model from lessons: its networks, and the calibration of its confidence."""

from collections.abc import Callable

import numpy as np

from etl.extract.model import Model
from etl.extract.network import sigmoid
from etl.extract.prediction import UNCALIBRATED
from etl.extract.tree import Numbers
from etl.learn.lessons import Lesson
from etl.learn.sites import fold_of
from etl.learn.training import fit_encoding, train_network

NETWORKS = 2
EPOCHS = 6
_SLICES = 13  # each network leaves one slice of the sites out, and the confidence is fitted on what it says of them
_FEWEST_TO_CALIBRATE = 300  # pages
_FEWEST_SEEN = 1500  # pages over all epochs, so that a small set gets enough steps too


def epochs_for(lessons: list[Lesson]) -> int:
    return max(EPOCHS, _FEWEST_SEEN // len(lessons))


def fit_model(lessons: list[Lesson], advance: Callable[[], object] = lambda: None) -> Model:
    """`advance` is called after each epoch of each network."""
    encoding = fit_encoding(lessons)
    networks, signs, scores = [], [], []
    can_spare = len({lesson.site for lesson in lessons}) >= _FEWEST_TO_CALIBRATE
    for number in range(NETWORKS):
        spared = [can_spare and fold_of(lesson.site, _SLICES) == number for lesson in lessons]
        taught = [lesson for lesson, is_spared in zip(lessons, spared, strict=True) if not is_spared]
        networks.append(train_network(taught, encoding, epochs_for(lessons), number, advance))
        alone = Model(encoding, networks[-1:], UNCALIBRATED)
        for lesson, is_spared in zip(lessons, spared, strict=True):
            if is_spared and (example := lesson.versions[0]).true_words:
                prediction = alone.predict(example.inputs)
                kept = prediction.best_choice()
                signs.append(prediction.signs_of_quality(kept))
                scores.append(
                    2 * (prediction.words * example.targets) @ kept / (prediction.words @ kept + example.true_words)
                )
    return Model(encoding, networks, calibrate(np.array(signs), np.array(scores)) if signs else UNCALIBRATED)


def calibrate(signs: Numbers, scores: Numbers) -> Numbers:
    """Logistic regression by Newton's method, drawn towards the uncalibrated confidence."""
    coefficients = UNCALIBRATED
    for _ in range(20):
        estimates = sigmoid(signs @ coefficients)
        slope = signs.T @ (estimates - scores) + (coefficients - UNCALIBRATED)
        curvature = (signs.T * estimates * (1 - estimates)) @ signs + np.eye(len(coefficients))
        coefficients = coefficients - np.linalg.solve(curvature, slope)
    return coefficients
