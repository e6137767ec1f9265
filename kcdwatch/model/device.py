"""Select the compute device and the numeric precision."""

import logging
from collections.abc import Callable

import torch

from kcdwatch.errors import UsageError

logger = logging.getLogger(__name__)


def choose_device(name: str) -> torch.device:
    """Return the device `name`. "auto" selects the first usable of CUDA, MPS and CPU."""
    accelerators: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
    }
    for device_type, is_available in accelerators.items():
        if name not in ("auto", device_type) or not is_available():
            continue
        device = torch.device(device_type)
        try:
            _run_test_kernel(device)
        except Exception as error:  # PyTorch's initialization errors have no common base class.
            reason = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
            message = (
                f"PyTorch {torch.__version__} cannot run on the {device_type} device: {reason}."
            )
            if name != "auto":
                raise UsageError(f"{message} Use --device cpu.") from error
            # Not a warning: the run succeeds, and cron would mail it every time.
            logger.info("%s Falling back to the CPU.", message)
            break
        return device
    if name not in ("auto", "cpu"):
        raise UsageError(f"PyTorch finds no {name} device on this machine. Use --device auto.")
    return torch.device("cpu")


def _run_test_kernel(device: torch.device) -> None:
    """Raise if `device` cannot compute, as when PyTorch's build has no kernels for an older GPU.

    `is_available()` checks only the driver. `item()` synchronizes, which raises deferred errors.
    """
    matrix = torch.ones(2, 2, device=device)
    (matrix @ matrix).sum().item()


def choose_matmul_dtype(device: torch.device) -> torch.dtype:
    """Return bfloat16 if `device` supports it natively, else float32, which beats emulation."""
    if device.type == "cuda":
        has_native_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_native_bfloat16 = device.type == "cpu" and bool(
            torch.cpu.get_capabilities().get("avx512_bf16")
        )
    return torch.bfloat16 if has_native_bfloat16 else torch.float32


def has_int8(device: torch.device) -> bool:
    """Return True for an x86 CPU with AVX2, where oneDNN's int8 matmul is about twice as fast."""
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx2"))
