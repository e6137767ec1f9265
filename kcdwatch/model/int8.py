"""Static int8 quantization of linear layers, with activation ranges measured in training.

PyTorch's dynamic quantization uses one scale per batch. RoBERTa's outlier channels then round the
others to zero, and a text's vector depends on its batch. Here each input channel has its own range,
which is folded into the weights.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

# Inputs use 7 bits, because AVX2 accumulates two products in 16 bits. Input rounding errors average
# out over a paragraph's tokens; weight rounding errors do not.
INPUT_LEVELS = 127
WEIGHT_LEVELS = 127


class ActivationQuantizer:
    """Quantize each channel uniformly between its `low` and `high` values."""

    def __init__(self, low: Tensor, high: Tensor) -> None:
        self.step = (high - low).clamp(min=1e-3) / INPUT_LEVELS
        # Zero is exactly representable, because most GELU outputs are close to it.
        self.gain, self.offset = 1 / self.step, (-low / self.step).round() + 0.5

    def __call__(self, values: Tensor) -> Tensor:
        levels = torch.addcmul(self.offset, values, self.gain).clamp_(0, INPUT_LEVELS)
        return levels.to(torch.int8).view(torch.uint8)


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, activation_stats: Tensor) -> None:
        """`activation_stats` is [4, inputs]: minimum, maximum, mean and mean quantized level."""
        super().__init__()
        low, high, mean, mean_level = activation_stats
        self.quantizer = ActivationQuantizer(low, high)
        weight = linear.weight * self.quantizer.step
        scales = weight.abs().amax(1) / WEIGHT_LEVELS
        levels = weight.div_(scales.unsqueeze(1)).round_()
        # Bias correction: the output is exact for the mean input, so rounding error has zero mean.
        bias = linear(mean) - levels @ mean_level * scales
        packed_weight = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), None)
        self.weights = packed_weight, scales, torch.zeros(len(scales), dtype=torch.long), bias

    def forward(self, inputs: Tensor) -> Tensor:
        identity_quantization = 1.0, 0
        return torch.ops.onednn.qlinear_pointwise(
            self.quantizer(inputs),
            *identity_quantization,
            *self.weights,
            *identity_quantization,
            torch.float32,
            "none",
            [],
            "",
        )


@torch.no_grad()
def quantize_model(model: nn.Module, activation_ranges: Mapping[str, Tensor]) -> None:
    """Replace each linear layer named in `activation_ranges` with an Int8Linear, in place."""
    for name, activation_stats in activation_ranges.items():
        linear = model.get_submodule(name)
        assert isinstance(linear, nn.Linear)
        model.set_submodule(name, Int8Linear(linear, activation_stats))
