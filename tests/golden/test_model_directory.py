"""The files, tensor keys and manifest keys of a format 2 model directory."""

import json

import safetensors.torch

from kcdwatch.bundle.manifest import read_manifest
from kcdwatch.bundle.serialization import load_components, save_bundle
from tests.report.conftest import HELD_OUT_METRICS


def list_keys(value):
    """Return the nested keys of a JSON object, without its values."""
    return {key: list_keys(item) for key, item in value.items()} if isinstance(value, dict) else {}


def test_saved_model_has_released_files_and_keys(tmp_path, extract_fixture, assert_golden):
    source_directory, output_directory = extract_fixture("model-2") / "model", tmp_path / "model"
    manifest = read_manifest(source_directory)
    description = {name: value for name, value in manifest if name != "files"}
    # The fixture was validated on too few outlets to have these metrics.
    description["trust"] = HELD_OUT_METRICS
    save_bundle(output_directory, load_components(source_directory, manifest), **description)
    manifest_fields = json.loads((output_directory / "manifest.json").read_bytes())
    actual = {
        "files": sorted(path.name for path in output_directory.iterdir()),
        "tensors": {
            path.name: sorted(safetensors.torch.load_file(path))
            for path in sorted(output_directory.glob("*.safetensors"))
        },
        "manifest": list_keys(manifest_fields | {"sites": {}, "training": {}}),
    }
    assert_golden("model_directory", actual)
