import pytest
import torch
from torch import nn

from kcdwatch.model.device import has_int8
from kcdwatch.model.int8 import ActivationQuantizer, Int8Linear

pytestmark = pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="needs AVX2")


@pytest.fixture
def layers():
    """Inputs with one outlier channel, as in RoBERTa, and a float and an int8 layer."""
    torch.manual_seed(0)
    inputs, float_layer = torch.randn(500, 64), nn.Linear(64, 32).requires_grad_(False)
    inputs[:, 3] += 300
    bounds = inputs.amin(0), inputs.amax(0)
    activation_stats = torch.stack(
        [*bounds, inputs.mean(0), ActivationQuantizer(*bounds)(inputs).float().mean(0)]
    )
    return inputs, float_layer, Int8Linear(float_layer, activation_stats)


def test_outlier_channel_keeps_quantization_error_small(layers):
    inputs, float_layer, int8_layer = layers
    errors = (int8_layer(inputs) - float_layer(inputs)) / float_layer(inputs).std(0)
    assert errors.std() < 0.03
    assert errors.mean(0).abs().max() < 0.001


def test_output_row_is_independent_of_batch(layers):
    inputs, _, int8_layer = layers
    torch.testing.assert_close(int8_layer(inputs[:1]), int8_layer(inputs)[:1])


def test_out_of_range_values_are_clamped():
    quantizer = ActivationQuantizer(torch.zeros(3), torch.ones(3))
    assert quantizer(torch.tensor([-5.0, 0.5, 99.0])).tolist() == [0, 64, 127]
