"""Combine the network's and lexicon's logits into probabilities calibrated on unseen outlets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from kcdwatch.training.data.corpora import Example
from kcdwatch.training.data.sample_weights import compute_balanced_weights

# Keeps the scales finite when a small corpus is perfectly separable.
L2_PENALTY = 1e-4


@dataclass(frozen=True)
class Calibration:
    """logits = sum over components of (component logits @ matrix) + bias.

    Shape:
        matrices: [components, labels, labels]; bias: [labels]
    """

    matrices: np.ndarray
    bias: np.ndarray

    def combine_logits(self, component_logits: np.ndarray) -> np.ndarray:
        """Map [articles, components, labels] to calibrated [articles, labels]."""
        return np.einsum("aek,ekl->al", component_logits, self.matrices) + self.bias


def fit_calibration(component_logits: np.ndarray, examples: Sequence[Example]) -> Calibration:
    """Fit a temperature per component and contrast (right vs. left, center vs. both).

    Left and right share a contrast, so neither side is scaled more than the other.
    """
    _, component_count, label_count = component_logits.shape
    contrasts = np.linalg.qr(np.vander(np.arange(label_count), increasing=True))[0][:, 1:]
    targets, weights = (
        np.eye(label_count)[[e.label for e in examples]],
        compute_balanced_weights(examples),
    )

    def unpack_parameters(parameters: np.ndarray) -> Calibration:
        *scales, offsets = parameters.reshape(component_count + 1, label_count - 1)
        matrices = np.stack([contrasts * scale @ contrasts.T for scale in scales])
        return Calibration(matrices, contrasts @ offsets)

    def compute_loss(parameters: np.ndarray) -> float:
        negative_log_likelihood = -(
            log_softmax(unpack_parameters(parameters).combine_logits(component_logits), 1) * targets
        ).sum(1)
        return (
            np.average(negative_log_likelihood, weights=weights)
            + L2_PENALTY * parameters @ parameters
        )

    bounds = [(0, None)] * component_count * (label_count - 1) + [(None, None)] * (label_count - 1)
    return unpack_parameters(minimize(compute_loss, np.zeros(len(bounds)), bounds=bounds).x)


def cross_calibrate(component_logits: np.ndarray, examples: Sequence[Example]) -> np.ndarray:
    """Return each fold's probabilities under a calibration fitted on the other folds."""
    folds = np.array([example.fold for example in examples])
    probabilities = np.zeros((len(examples), component_logits.shape[2]))
    for fold in np.unique(folds):
        calibration = fit_calibration(
            component_logits[folds != fold], [e for e in examples if e.fold != fold]
        )
        probabilities[folds == fold] = softmax(
            calibration.combine_logits(component_logits[folds == fold]), 1
        )
    return probabilities
