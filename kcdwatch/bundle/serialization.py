"""Save and load a model directory."""

import gzip
import hashlib
import json
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from kcdwatch.bundle.checksums import read_graph, read_json, read_verified_file
from kcdwatch.bundle.manifest import MANIFEST_FILE_NAME, Manifest
from kcdwatch.features.resources import FeatureResources
from kcdwatch.model.encoder_weights import EncoderWeights
from kcdwatch.model.gate import PoliticsGate
from kcdwatch.model.lexicon import Lexicon
from kcdwatch.model.modernbert import ModernBertConfig
from kcdwatch.model.network import KCD, EmbeddingTables


@dataclass(frozen=True)
class ModelComponents:
    """A trained model. `lexicon` and `gate` are None unless the preset enables them."""

    resources: FeatureResources
    network: KCD
    lexicon: Lexicon | None
    gate: PoliticsGate | None


def save_bundle(
    model_directory: Path, components: ModelComponents, **manifest_fields: Any
) -> Manifest:
    """Write `components` and a manifest. `manifest_fields` has every field except `files`."""
    resources = components.resources
    feature_names = ("mean", "spread", "centroids", "walk_projection", "walk_offset")
    contents = {
        "knowledge.json.gz": _serialize_json(resources.knowledge.model_dump(exclude_defaults=True)),
        "walks.json.gz": _serialize_json(resources.walks),
        "tagger.json.gz": _serialize_json(resources.tagger),
        "topics.json.gz": _serialize_json(resources.topics),
        "features.safetensors": _serialize_tensors(
            {name: getattr(resources, name) for name in feature_names}
        ),
        "tables.safetensors": _serialize_tensors(resources.tables._asdict()),
        "network.safetensors": _serialize_tensors(components.network.state_dict()),
    }
    if resources.sentiment_head:
        contents["sentiment.safetensors"] = _serialize_tensors(resources.sentiment_head)
    if encoder := resources.encoder:
        description = {"config": asdict(encoder.config), "tokenizer": encoder.tokenizer_json}
        contents["encoder.json.gz"] = _serialize_json(description)
        contents["encoder.safetensors"] = safetensors.torch.save(dict(encoder.tensors))
    if resources.ranges:
        contents["ranges.safetensors"] = _serialize_tensors(resources.ranges)
    if lexicon := components.lexicon:
        arrays = {"rarity": lexicon.idf, **lexicon.weights}
        contents["terms.json.gz"] = _serialize_json(list(lexicon.term_columns))
        contents["lexicon.safetensors"] = _serialize_tensors(
            {name: torch.tensor(array) for name, array in arrays.items()}
        )
    if components.gate:
        contents["gate.safetensors"] = _serialize_tensors(components.gate.state_dict())
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
    manifest = Manifest(files=checksums, **manifest_fields)
    model_directory.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (model_directory / name).write_bytes(content)
    (model_directory / MANIFEST_FILE_NAME).write_text(
        manifest.model_dump_json(indent=1) + "\n", encoding="utf-8"
    )
    return manifest


def load_components(model_directory: Path, manifest: Manifest) -> ModelComponents:
    """Load the files that `manifest` lists, verifying each checksum."""
    load_json, preset = partial(read_json, model_directory, manifest), manifest.preset

    def load_tensors(name: str) -> dict[str, Tensor]:
        stored = _read_tensors(model_directory, manifest, name)
        return {key: value.float() for key, value in stored.items()}

    resources = FeatureResources(
        knowledge=read_graph(model_directory, manifest),
        walks=load_json("walks"),
        tagger=load_json("tagger"),
        topics=load_json("topics"),
        sentiment_head=load_tensors("sentiment") if preset.features.distil_sentiment else {},
        tables=EmbeddingTables(**load_tensors("tables")),
        ranges=load_tensors("ranges") if "ranges.safetensors" in manifest.files else {},
        encoder=_read_encoder(model_directory, manifest),
        **load_tensors("features"),
    )
    network = KCD(preset.network, manifest.tasks, resources.tables).eval()
    network.load_state_dict(load_tensors("network"))
    lexicon = gate = None
    if preset.words:
        arrays = {name: value.numpy() for name, value in load_tensors("lexicon").items()}
        lexicon = Lexicon(load_json("terms"), arrays.pop("rarity"), arrays, preset.quoted_weight)
    if preset.decline:
        gate = PoliticsGate(preset.network.text_size)
        gate.load_state_dict(load_tensors("gate"))
    return ModelComponents(resources, network, lexicon, gate)


def _read_tensors(model_directory: Path, manifest: Manifest, name: str) -> dict[str, Tensor]:
    content = read_verified_file(model_directory, manifest, f"{name}.safetensors")
    return safetensors.torch.load(content)


def _read_encoder(model_directory: Path, manifest: Manifest) -> EncoderWeights | None:
    if not manifest.preset.features.trained_encoder:
        return None
    description = read_json(model_directory, manifest, "encoder")
    return EncoderWeights(
        ModernBertConfig(**description["config"]),
        description["tokenizer"],
        _read_tensors(model_directory, manifest, "encoder"),
    )


def _serialize_json(value: object) -> bytes:
    return gzip.compress(json.dumps(value, separators=(",", ":")).encode(), mtime=0)


def _serialize_tensors(tensors: dict[str, Tensor]) -> bytes:
    """Return safetensors bytes, with each tensor in float16 if that is lossless."""
    return safetensors.torch.save(
        {
            name: (value.half() if value.equal(value.half().float()) else value).cpu().contiguous()
            for name, value in tensors.items()
        }
    )
