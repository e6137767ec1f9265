import pytest
import torch

from kcdwatch.jobs import check_device
from kcdwatch.model.device import choose_device
from kcdwatch.model.encoder import Encoder

MISSING_KERNEL_ERROR = RuntimeError("CUDA error: no kernel image is available\nFor debugging...")


@pytest.fixture
def small_device_check(monkeypatch):
    monkeypatch.setattr(check_device, "ARTICLE_COUNT", 2)


@pytest.fixture
def mock_devices(monkeypatch):
    """Report accelerators as available. Their tensors are created on the CPU, or raise `error`."""
    create_ones = torch.ones

    def configure_devices(has_cuda, has_mps=False, error=None):
        def create_mock_ones(*size, **options):
            if isinstance(options.get("device"), torch.device) and options["device"].type != "cpu":
                if error:
                    raise error
                del options["device"]
            return create_ones(*size, **options)

        monkeypatch.setattr(torch.cuda, "is_available", lambda: has_cuda)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: has_mps)
        monkeypatch.setattr(torch, "ones", create_mock_ones)

    return configure_devices


@pytest.mark.parametrize(
    ("has_cuda", "has_mps", "expected"),
    [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")],
)
def test_auto_prefers_cuda_then_mps_then_cpu(mock_devices, has_cuda, has_mps, expected):
    mock_devices(has_cuda, has_mps)
    assert choose_device("auto").type == expected


def test_auto_falls_back_to_cpu_with_reason(run_cli, imported_database, mock_devices):
    mock_devices(has_cuda=True, error=MISSING_KERNEL_ERROR)
    result = run_cli("classify", "--limit", 1)
    assert result.exit_code == 0
    assert "no kernel image is available. Falling back to the CPU.\n" in result.stderr
    assert " on cpu." in result.stderr
    assert "1 classified" in result.stderr
    assert run_cli("classify", "--limit", 1, "--quiet").stderr == ""


def test_unusable_explicit_device_is_usage_error(run_cli, imported_database, mock_devices):
    mock_devices(has_cuda=True, error=MISSING_KERNEL_ERROR)
    result = run_cli("classify", "--device", "cuda")
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert "no kernel image is available. Use --device cpu." in result.stderr


def test_cpu_matches_float32_reference(run_cli, small_device_check):
    result = run_cli("check-device", "--device", "cpu")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.startswith("cpu against ")
    assert result.stdout.endswith("They agree.\n")


@pytest.mark.parametrize("factor", [-3.0, float("nan")])
def test_incorrect_device_arithmetic_fails_check(run_cli, small_device_check, monkeypatch, factor):
    encode_texts = Encoder.__call__
    encoders = []

    def corrupt_first_encoder(self, texts):
        encoders.append(self)
        return encode_texts(self, texts) * (factor if self is encoders[0] else 1)

    monkeypatch.setattr(Encoder, "__call__", corrupt_first_encoder)
    result = run_cli("check-device", "--device", "cpu")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "over the tolerance" in result.stderr
