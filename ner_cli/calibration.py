"""Platt scaling: a span is right with probability sigmoid(slope * its log odds + intercept)."""

import numpy as np

Calibration = tuple[float, float]


def _inputs(probabilities: np.ndarray) -> np.ndarray:
    held = probabilities.clip(1e-9, 1 - 1e-9)
    return np.log(held / (1 - held))


def apply(calibration: Calibration, probabilities: np.ndarray) -> np.ndarray:
    slope, intercept = calibration
    return 0.5 + 0.5 * np.tanh((slope * _inputs(probabilities) + intercept) / 2)


def fit(probabilities: np.ndarray, right: np.ndarray) -> Calibration:
    """Logistic regression, drawn toward the identity so that a few spans cannot sway it far."""
    x = np.stack([_inputs(probabilities), np.ones(len(right))])
    identity = np.array([1.0, 0.0])
    # Newton's method with the curvature at its bound of 1/4, which can never overshoot.
    curvature = (x[:, None] * x).sum(-1) / 4 + np.eye(2)
    weights = identity
    for _ in range(200):
        gradient = (x * (apply(tuple(weights), probabilities) - right)).sum(1) + weights - identity
        step = np.linalg.solve(curvature, gradient)
        weights = weights - step
        if np.abs(step).max() < 1e-4:
            break
    return round(max(float(weights[0]), 0.01), 3), round(float(weights[1]), 3)
