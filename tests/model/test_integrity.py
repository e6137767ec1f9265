import hashlib

import pytest

from kcdwatch.errors import KcdwatchError
from kcdwatch.model import hub, integrity
from kcdwatch.presets import ROBERTA, SST2, Checkpoint

CHECKPOINT = Checkpoint(repository="test/encoder", revision="0" * 40, files=("model.safetensors",))
CHECKSUM = hashlib.sha256(b"weights").hexdigest()


@pytest.fixture
def weights_path(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    pins = {"model.safetensors": CHECKSUM}
    monkeypatch.setitem(integrity.PINNED_SHA256, CHECKPOINT.revision, pins)
    path = tmp_path / "model.safetensors"
    path.write_bytes(b"weights")
    monkeypatch.setattr(hub.hub, "try_to_load_from_cache", lambda *_, **__: str(path))
    return path


@pytest.mark.parametrize("content", [b"", b"weigh", b"weights\0"])
def test_file_damaged_after_verification_is_rejected(weights_path, content):
    assert hub.ensure_checkpoint(CHECKPOINT) == weights_path.parent
    weights_path.write_bytes(content)
    with pytest.raises(KcdwatchError, match=f"damaged.*Delete {weights_path} and run"):
        hub.ensure_checkpoint(CHECKPOINT)


def test_unchanged_file_is_hashed_once(weights_path, monkeypatch):
    hub.ensure_checkpoint(CHECKPOINT)
    monkeypatch.delattr(hashlib, "file_digest")
    assert hub.ensure_checkpoint(CHECKPOINT) == weights_path.parent


def test_unpinned_weights_are_checked_against_blob_name(weights_path):
    integrity.PINNED_SHA256[CHECKPOINT.revision].clear()
    weights_path.symlink_to(weights_path.rename(weights_path.with_name(CHECKSUM)))
    hub.ensure_checkpoint(CHECKPOINT)
    weights_path.write_bytes(b"damaged weights")
    with pytest.raises(KcdwatchError, match=CHECKSUM):
        hub.ensure_checkpoint(CHECKPOINT)


@pytest.mark.parametrize("checkpoint", [ROBERTA, SST2])
def test_every_file_is_pinned(checkpoint):
    assert set(integrity.PINNED_SHA256[checkpoint.revision]) == set(checkpoint.files)
