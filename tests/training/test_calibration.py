import numpy as np
import pytest
from scipy.special import softmax

from kcdwatch.training.calibration import cross_calibrate, fit_calibration
from kcdwatch.training.data.corpora import Example
from kcdwatch.training.evaluation.cross_validation import make_training_filter
from kcdwatch.training.evaluation.metrics import compute_calibration_error, compute_held_out_metrics
from kcdwatch.types import ArticleText


def make_examples(labels, groups=None):
    groups = map(str, range(len(labels)) if groups is None else groups)
    return [
        Example(str(index), "lean", int(label), ArticleText("", ()), group, group, index % 5, True)
        for index, (label, group) in enumerate(zip(labels, groups, strict=True))
    ]


def make_overconfident_logits(class_priors):
    """Return targets and two components' logits: 3 times the true logits, and noise."""
    rng = np.random.default_rng(0)
    targets = rng.choice(3, 6000, p=class_priors)
    true_logits = np.eye(3)[targets] + rng.normal(size=(6000, 3))
    return targets, np.stack([3 * true_logits, rng.normal(size=(6000, 3))], 1)


def test_overconfidence_is_measured_and_removed():
    targets, component_logits = make_overconfident_logits([1 / 3] * 3)
    assert compute_calibration_error(targets, softmax(component_logits[:, 0], 1)) > 0.15
    assert (
        compute_calibration_error(
            targets, cross_calibrate(component_logits, make_examples(targets))
        )
        < 0.02
    )


def test_calibration_ignores_class_priors_and_noise_component():
    targets, component_logits = make_overconfident_logits([0.7, 0.2, 0.1])
    calibration = fit_calibration(component_logits, make_examples(targets))
    assert calibration.bias == pytest.approx([0, 0, 0], abs=0.06)
    assert calibration.matrices[0] == pytest.approx((np.eye(3) - 1 / 3) / 3, abs=0.03)
    assert abs(calibration.matrices[1]).max() < 0.05


def test_held_out_metrics_recover_standard_deviations():
    rng = np.random.default_rng(1)
    outlet = np.repeat(np.arange(300), 20)
    lean = (outlet % 3 - 1) * 0.3 + rng.normal(0, 0.1, 300)[outlet] + rng.normal(0, 0.2, 6000)
    probabilities = np.stack([0.4 - lean / 2, np.full(6000, 0.2), 0.4 + lean / 2], 1)
    held_out_metrics = compute_held_out_metrics(make_examples(outlet % 3, outlet), probabilities)
    means = [lean[outlet % 3 == rating].mean() for rating in range(3)]
    assert list(held_out_metrics.typical.values()) == pytest.approx(means, abs=1e-4)
    assert (held_out_metrics.outlet_spread, held_out_metrics.article_spread) == pytest.approx(
        (0.1, 0.2), abs=0.01
    )


def test_held_out_outlet_is_excluded_from_other_task():
    def make_example(task, site, fold):
        return Example(site, task, 0, ArticleText("", ()), site, site, fold, True)

    examples = [
        make_example("lean", "a", 0),
        make_example("hyperpartisan", "a", 1),
        make_example("lean", "b", 1),
    ]
    assert list(map(make_training_filter([0], examples), examples)) == [False, False, True]
