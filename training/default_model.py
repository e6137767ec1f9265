"""Components of the default model that training reuses."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from kcdwatch.bundle.manifest import find_model_directory, read_manifest
from kcdwatch.bundle.serialization import ModelComponents, load_components
from kcdwatch.features.resources import FeatureResources
from kcdwatch.features.spans import extract_spans
from kcdwatch.presets import Preset
from kcdwatch.training.data.corpora import PAPER_GRAPH, Example, require_data_file
from kcdwatch.training.data.download import ensure_public_data
from kcdwatch.training.graph.paper_graph import compile_paper_graph
from kcdwatch.training.resources.prepare import CachedEncoders, prepare_resources, shuffle_by_hash


@cache
def load_default_components() -> ModelComponents:
    model_directory = find_model_directory("default")
    return load_components(model_directory, read_manifest(model_directory))


def load_default_tagger() -> tuple[list[Any], float]:
    """Return the default model's tagger and its tense agreement with NLTK's tagger.

    Reusing it keeps tenses comparable between models.
    """
    training_record = read_manifest(find_model_directory("default")).training
    return load_default_components().resources.tagger, training_record["teacher_agreement"]["tense"]


def get_resources(
    preset: Preset,
    examples: Sequence[Example],
    encoders: CachedEncoders,
    data_directory: Path | None,
) -> FeatureResources:
    """Return the feature resources for `preset`. They use no labels.

    With `preset.own_graph` they are the default model's. Otherwise walks come from the paper's
    graph and topics from `examples`, always with seed 0, so that all seeds of a benchmark share the
    cached encodings.
    """
    default_resources = load_default_components().resources
    if preset.own_graph:
        return default_resources
    graph = compile_paper_graph(
        require_data_file(
            ensure_public_data(data_directory, encoders.cache, "knowledge"), PAPER_GRAPH
        )
    )
    masked = preset.features.mask_outlets
    texts = shuffle_by_hash(span.text for e in examples for span in extract_spans(e.text, masked))
    return prepare_resources(texts, preset, encoders, graph, default_resources.tagger, seed=0)[0]
