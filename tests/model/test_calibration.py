import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from nextmove.model.calibration import calibrate


def drawn(classes, count=6000):
    random = np.random.default_rng(0)
    logits = 2 * random.normal(size=(count, classes))
    truth = np.argmax(logits + random.gumbel(size=logits.shape), axis=1).astype(np.int32)
    return logits.astype(np.float32), truth


def test_two_classes_get_platt_scaling():
    logits, truth = drawn(2)
    scores = 0.1 * logits + np.float32([0, 3])
    margins = scores[:, 1:] - scores[:, :1]
    oracle = LogisticRegression(C=1e9, tol=1e-9).fit(margins.astype(float), truth).predict_proba(margins)
    assert calibrate(scores[None], truth).calibration.probabilities(scores[None]) == pytest.approx(
        oracle, abs=2e-3
    )


@pytest.mark.parametrize("classes", [3, 30])
def test_a_blend_recovers_true_probabilities_and_ignores_noise(classes):
    logits, truth = drawn(classes)
    scores = np.stack([7 * logits, np.random.default_rng(1).normal(size=logits.shape).astype(np.float32)])
    blend = calibrate(scores, truth)
    assert np.abs(blend.calibration.probabilities(scores) - softmax(logits, axis=1)).sum(axis=1).mean() < 0.06
    assert blend.influence[1] < 0.02


def test_separated_classes_stay_short_of_certainty():
    truth = np.arange(20, dtype=np.int32) % 2
    scores = np.eye(2, dtype=np.float32)[truth][None]
    right = calibrate(scores, truth).calibration.probabilities(scores)[np.arange(20), truth]
    assert np.all((right > 0.9) & (right < 0.999))


def test_a_ranking_is_never_turned_upside_down():
    logits, truth = drawn(2)
    assert calibrate(-logits[None], truth).calibration.weights[0] > 0
