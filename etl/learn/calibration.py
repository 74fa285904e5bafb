"""Fitting the confidence to the F1 that a model really scores."""

import numpy as np

from etl.extract.network import sigmoid
from etl.extract.prediction import UNCALIBRATED, Prediction
from etl.learn.lessons import Lesson
from etl.records.arrays import Numbers


def calibrate(held_out: list[tuple[Lesson, Prediction]]) -> Numbers:
    signs, scores = [], []
    for lesson, prediction in held_out:
        if (example := lesson.versions[0]).true_words:
            kept = prediction.best_choice()
            hits = (prediction.words * example.targets) @ kept
            signs.append(prediction.confidence_features(kept))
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
