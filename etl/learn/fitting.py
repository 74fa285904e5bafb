"""A whole model from lessons: its networks, its forest, and the calibration of its confidence."""

from collections.abc import Callable

from etl.extract.model import InputEncoder, Model
from etl.extract.prediction import UNCALIBRATED, Prediction
from etl.learn.calibration import calibrate
from etl.learn.lessons import Lesson
from etl.learn.sites import fold_of
from etl.learn.training import fit_encoding, train_forest, train_network

NETWORKS = 2
EPOCHS = 6
_FEWEST_TO_CALIBRATE = 300  # sites
_FEWEST_SEEN = 1500  # pages over all epochs, so that a small set gets enough steps too
_SLICES = 13  # of the sites, to halve them by; an odd number, so that a cross-validation's folds are all in both halves

Advance = Callable[[], object]


def steps_for(lessons: list[Lesson]) -> int:
    return NETWORKS * _epochs(lessons) + sum(map(_epochs, _halves(lessons)))


def fit_model(lessons: list[Lesson], advance: Advance = lambda: None) -> Model:
    """`advance` is called after each epoch of each network."""
    encoding = fit_encoding(lessons)
    model = _fit(lessons, encoding, NETWORKS, advance)
    model.calibration = calibrate(_held_out_predictions(lessons, encoding, advance))
    return model


def _held_out_predictions(
    lessons: list[Lesson], encoding: InputEncoder, advance: Advance
) -> list[tuple[Lesson, Prediction]]:
    """What a model of each half of the sites says of the other half."""
    halves, predictions = _halves(lessons), []
    for taught, tested in zip(halves, reversed(halves), strict=True):
        model = _fit(taught, encoding, 1, advance)
        predictions += [(lesson, model.predict(lesson.versions[0].inputs)) for lesson in tested]
    return predictions


def _fit(lessons: list[Lesson], encoding: InputEncoder, networks: int, advance: Advance) -> Model:
    trained = [train_network(lessons, encoding, _epochs(lessons), seed, advance) for seed in range(networks)]
    return Model(encoding, trained, train_forest(lessons), UNCALIBRATED)


def _epochs(lessons: list[Lesson]) -> int:
    return max(EPOCHS, _FEWEST_SEEN // len(lessons))


def _halves(lessons: list[Lesson]) -> list[list[Lesson]]:
    """Empty if there are too few sites to calibrate on."""
    if len({lesson.site for lesson in lessons}) < _FEWEST_TO_CALIBRATE:
        return []
    return [[lesson for lesson in lessons if fold_of(lesson.site, _SLICES) % 2 == half] for half in range(2)]
