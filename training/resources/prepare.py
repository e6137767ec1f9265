"""Derive the featuriser's resources from the training text. Each stage is cached."""

import logging
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any
from zlib import crc32

import torch
from torch import Tensor

from kcdwatch.features.featuriser import TextEncoderFn
from kcdwatch.features.resources import FeatureResources
from kcdwatch.knowledge import walks
from kcdwatch.knowledge.graph import KnowledgeGraph
from kcdwatch.model.device import choose_matmul_dtype
from kcdwatch.model.encoder import load_encoder
from kcdwatch.model.encoder_weights import EncoderWeights
from kcdwatch.model.network import EmbeddingTables
from kcdwatch.model.sentiment import SentimentModel
from kcdwatch.presets import FeatureSettings, Preset
from kcdwatch.training.cache import Cache, compute_digest
from kcdwatch.training.resources.activation_ranges import measure_activation_ranges
from kcdwatch.training.resources.named_topics import fit_named_topics
from kcdwatch.training.resources.sentiment import distil_sentiment
from kcdwatch.training.resources.topics import fit_topics
from kcdwatch.training.resources.transe import train_transe

logger = logging.getLogger(__name__)

# The maximum number of paragraphs that each stage uses.
TOPIC_SAMPLE_SIZE = 20_000
SENTIMENT_SAMPLE_SIZE = 50_000
RANGE_SAMPLE_SIZE = 1_000


@dataclass
class CachedEncoders:
    """The encoder and the sentiment model, memoized by paragraph text and model identity."""

    settings: FeatureSettings
    device: torch.device
    cache: Cache
    # Required if `settings.trained_encoder` is set.
    weights: EncoderWeights | None = None

    @cached_property
    def encoder_identity(self) -> tuple[object, ...]:
        settings, dtype = self.settings, choose_matmul_dtype(self.device)
        if self.weights:
            return self.weights.compute_checksum(), dtype
        return settings.encoder.revision, settings.encoder_layers, dtype

    @cached_property
    def encoder(self) -> TextEncoderFn:
        encoder = load_encoder(self.settings, self.weights, self.device)
        return self.cache.memoize_per_text("vectors", self.encoder_identity, encoder)

    @cached_property
    def sentiment(self) -> TextEncoderFn:
        checkpoint = self.settings.sentiment_model
        identity = checkpoint.revision, choose_matmul_dtype(self.device)
        return self.cache.memoize_per_text(
            "sentiment", identity, SentimentModel(checkpoint, self.device)
        )


def shuffle_by_hash(texts: Iterable[str]) -> list[str]:
    """Sort the distinct `texts` by hash, so that any prefix is a stable random sample."""
    return sorted(set(texts), key=lambda text: (crc32(text.encode()), text))


def prepare_resources(
    texts: Sequence[str],
    preset: Preset,
    encoders: CachedEncoders,
    knowledge: KnowledgeGraph,
    tagger: list[Any],
    seed: int,
) -> tuple[FeatureResources, dict[str, float]]:
    """Return resources derived from shuffled `texts`, and each distilled cue's agreement."""
    cache, features, network_settings = encoders.cache, preset.features, preset.network
    encoding_key = compute_digest(texts, seed), encoders.encoder_identity

    logger.info("Encoding %d paragraphs", len(texts))
    vectors = encoders.encoder(texts)
    mean, std = vectors.mean(0), vectors.std(0)
    vectors = vectors.sub_(mean).div_(std)

    logger.info("Finding topics")
    if features.trained_encoder:
        topics, centroids = fit_named_topics(texts, vectors)
    else:
        topic_sample = texts[:TOPIC_SAMPLE_SIZE], vectors[:TOPIC_SAMPLE_SIZE]
        topics, centroids = cache.get_or_compute(
            "topics",
            (encoding_key, features.min_topic_size),
            partial(fit_topics, *topic_sample, features.min_topic_size, seed),
        )
    topic_vectors = encoders.encoder(topics)

    sentiment_state: dict[str, Tensor] = {}
    agreement = {}
    if features.distil_sentiment:
        logger.info("Distilling the sentiment model")
        sample = texts[:SENTIMENT_SAMPLE_SIZE]
        sentiment_state, agreement["sentiment"] = cache.get_or_compute(
            "sentiment",
            (encoding_key, features.sentiment_model),
            lambda: distil_sentiment(
                sample, vectors[: len(sample)], encoders.sentiment(sample)[:, 0], seed
            ),
        )

    ranges: dict[str, Tensor] = {}
    if preset.int8:
        encoder = load_encoder(features, encoders.weights, torch.device("cpu"))
        measure_ranges = partial(measure_activation_ranges, encoder, texts[:RANGE_SAMPLE_SIZE])
        ranges = cache.get_or_compute("ranges", encoding_key, measure_ranges)

    logger.info("Encoding knowledge walks and entities")
    sampled_walks = walks.generate_walks(knowledge, preset.walks, seed)
    if (sample_size := preset.walks.sample) and sample_size < len(sampled_walks):
        sampled_walks = sorted(random.Random(seed).sample(sampled_walks, sample_size))
    walk_vectors = encoders.encoder(
        [walks.format_sentence(knowledge, walk) for walk in sampled_walks]
    )
    entities = cache.get_or_compute(
        "transe",
        (knowledge.triples, network_settings.entity_size, seed),
        lambda: train_transe(knowledge, network_settings.entity_size, seed),
    )
    projection, offset = torch.eye(len(mean)), torch.zeros(len(mean))
    if features.standardise:
        topic_vectors, entities = (
            _center_and_scale(topic_vectors / std),
            _center_and_scale(entities),
        )
        projection, offset = _fit_pca(walk_vectors, std, network_settings.walk_size)
    walk_vectors = walk_vectors @ projection + offset
    # Round to float16 now, so that the network trains on exactly the values that are saved.
    tables = EmbeddingTables(
        *(table.half().float() for table in (walk_vectors, topic_vectors, entities))
    )
    resources = FeatureResources(
        knowledge=knowledge,
        walks=sampled_walks,
        tagger=tagger,
        topics=topics,
        mean=mean,
        spread=std,
        centroids=centroids.half().float(),
        walk_projection=projection,
        walk_offset=offset,
        sentiment_head=sentiment_state,
        tables=tables,
        ranges=ranges,
        encoder=encoders.weights,
    )
    return resources, agreement


def _center_and_scale(vectors: Tensor) -> Tensor:
    """Center each column of `vectors`, and scale to unit overall variance."""
    centred = vectors - vectors.mean(0)
    return centred / centred.square().mean().sqrt().clamp(min=1e-6)


def _fit_pca(vectors: Tensor, std: Tensor, component_count: int) -> tuple[Tensor, Tensor]:
    """Return the matrix and offset that project `vectors / std` onto its principal components."""
    variances, eigenvectors = torch.linalg.eigh((vectors / std).T.cov())
    # Scale to a standard deviation of 0.5, so that the initial walk attention is near uniform.
    projection = (
        eigenvectors[:, -component_count:]
        / std.unsqueeze(1)
        / (2 * variances[-component_count:].mean().sqrt())
    )
    return projection, -vectors.mean(0) @ projection
