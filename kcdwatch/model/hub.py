"""Pinned pretrained models: downloaded once, then read from disk with no network."""

import logging
from functools import partial
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub.constants import HF_HUB_ETAG_TIMEOUT

from kcdwatch.errors import KcdwatchError
from kcdwatch.io.terminal import should_show_progress
from kcdwatch.limits import MEGABYTE
from kcdwatch.model.integrity import verify_checkpoint
from kcdwatch.presets import Checkpoint

logger = logging.getLogger(__name__)


def ensure_checkpoint(checkpoint: Checkpoint) -> Path:
    """Return the verified directory of `checkpoint` in the hub's cache. Download missing files."""
    find_cached_file = partial(
        hub.try_to_load_from_cache, checkpoint.repository, revision=checkpoint.revision
    )
    if missing := [
        file_name
        for file_name in checkpoint.files
        if not isinstance(find_cached_file(file_name), str)
    ]:
        try:
            _download_files(checkpoint, missing)
        except Exception as error:  # The hub client propagates its HTTP library's errors.
            reason = str(error.__cause__ or error).partition("\n")[0]
            raise KcdwatchError(
                f"Could not download {checkpoint.repository} from the Hugging Face hub ({reason}). "
                "It is needed once: check the network and run the command again."
            ) from error
    checkpoint_directory = Path(str(find_cached_file(checkpoint.files[0]))).parent
    verify_checkpoint(checkpoint, checkpoint_directory)
    return checkpoint_directory


def _download_files(checkpoint: Checkpoint, file_names: list[str]) -> None:
    from huggingface_hub.utils import disable_progress_bars, enable_progress_bars

    # The library has its own stderr log handler, whose output cron would mail.
    hub.logging.set_verbosity(logging.CRITICAL)
    repository, revision = checkpoint.repository, checkpoint.revision
    # Without a network, a metadata request fails immediately; a download retries for 20 seconds.
    urls = (hub.hf_hub_url(repository, file_name, revision=revision) for file_name in file_names)
    byte_count = sum(
        hub.get_hf_file_metadata(url, timeout=HF_HUB_ETAG_TIMEOUT).size or 0 for url in urls
    )
    logger.info("Downloading %s (%.0f MB, once).", repository, byte_count / MEGABYTE)
    (enable_progress_bars if should_show_progress() else disable_progress_bars)()
    for file_name in file_names:
        hub.hf_hub_download(repository, file_name, revision=revision)
