"""Apply a user's knowledge graph overlay to a trained model's resources, without retraining."""

import hashlib
import logging
from dataclasses import replace
from pathlib import Path

import platformdirs
import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor
from torch.nn.functional import normalize

from kcdwatch.features.featuriser import TextEncoderFn
from kcdwatch.features.resources import FeatureResources
from kcdwatch.io.atomic import replace_atomically
from kcdwatch.knowledge import walks
from kcdwatch.knowledge.edits import GraphOverlay
from kcdwatch.model.graph_batch import scatter_sum
from kcdwatch.presets import WalkSettings

logger = logging.getLogger(__name__)

# Up to this many new walks are encoded quickly enough to need no cache file.
MAX_UNCACHED_WALKS = 200


@torch.no_grad()
def extend_resources(
    resources: FeatureResources,
    settings: WalkSettings,
    seed: int,
    overlay: GraphOverlay,
    encoder: TextEncoderFn,
) -> FeatureResources:
    """Return `resources` with `overlay` applied. The network must use the returned tables."""
    updated_walks = overlay.update_walks(resources.walks, settings, seed)
    if updated_walks == resources.walks:
        return replace(resources, knowledge=overlay.graph)
    sentences = [walks.format_sentence(overlay.graph, walk) for walk in updated_walks]
    tables = resources.tables._replace(
        walks=_embed_walks(resources, sentences, encoder),
        entities=embed_entities(resources.tables.entities, overlay),
    )
    return replace(resources, knowledge=overlay.graph, walks=updated_walks, tables=tables)


def embed_entities(trained_embeddings: Tensor, overlay: GraphOverlay) -> Tensor:
    """Append an embedding for each new entity of `overlay`.

    TransE has head + relation = tail, so each fact gives one estimate, and the estimates are
    averaged. A relation's vector is the mean of tail - head over its triples, which is invariant to
    centring.
    """
    graph = overlay.graph
    heads, relations, tails = torch.tensor(overlay.original.triples).T
    differences = (trained_embeddings[tails] - trained_embeddings[heads]) / torch.bincount(
        relations
    )[relations, None]
    relation_vectors = scatter_sum(differences, relations, len(graph.relations))
    # A mean of estimates has a smaller norm than any trained row, so it is rescaled.
    mean_norm = trained_embeddings.norm(dim=1).mean()
    embeddings = dict(enumerate(trained_embeddings))
    adjacency_list = walks.build_adjacency_list(graph)
    for entity in overlay.order_new_entities():
        estimates = [
            embeddings[neighbor]
            + relation_vectors[graph.triples[step // 2][1]] * (1 if step % 2 else -1)
            for step in adjacency_list[entity]
            if (neighbor := walks.get_endpoints(graph, step)[1]) in embeddings
        ]
        embeddings[entity] = mean_norm * normalize(torch.stack(estimates).mean(0), dim=0)
    return torch.stack([embeddings[entity] for entity in range(len(graph.entities))])


def _embed_walks(
    resources: FeatureResources, sentences: list[str], encoder: TextEncoderFn
) -> Tensor:
    """Embed `sentences`, encoding only those that neither the model nor the cache contains."""
    trained_sentences = (
        walks.format_sentence(resources.knowledge, walk) for walk in resources.walks
    )
    embeddings = dict(zip(trained_sentences, resources.tables.walks, strict=True))
    new_sentences = [
        sentence for sentence in dict.fromkeys(sentences) if sentence not in embeddings
    ]
    cache_path = _get_cache_path(resources) if len(new_sentences) > MAX_UNCACHED_WALKS else None
    if cache_path:
        embeddings |= _read_cache(cache_path)
    if missing := [sentence for sentence in new_sentences if sentence not in embeddings]:
        logger.info("Encoding %d knowledge walks.", len(missing))
        vectors = encoder(missing) @ resources.walk_projection + resources.walk_offset
        embeddings.update(zip(missing, vectors.half().float(), strict=True))
        if cache_path:
            _write_cache(
                cache_path,
                new_sentences,
                torch.stack([embeddings[sentence] for sentence in new_sentences]),
            )
    return torch.stack([embeddings[sentence] for sentence in sentences])


def _get_cache_path(resources: FeatureResources) -> Path:
    """Return the walk cache's path, keyed by a hash of the model's encoder statistics."""
    tensors = (resources.mean, resources.walk_projection, resources.walk_offset)
    model_hash = hashlib.sha256(
        b"".join(tensor.numpy().tobytes() for tensor in tensors)
    ).hexdigest()[:16]
    return platformdirs.user_cache_path("kcdwatch") / f"walks-{model_hash}.safetensors"


def _read_cache(path: Path) -> dict[str, Tensor]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            sentences = file.metadata()["sentences"].split("\n")
            return dict(zip(sentences, file.get_tensor("rows").float(), strict=True))
    except (OSError, SafetensorError):
        return {}


def _write_cache(path: Path, sentences: list[str], embeddings: Tensor) -> None:
    content = safetensors.torch.save(
        {"rows": embeddings.half()}, {"sentences": "\n".join(sentences)}
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Another process may be reading the previous file.
        with replace_atomically(path) as temporary_path:
            temporary_path.write_bytes(content)
    except OSError as error:
        logger.warning("Cannot write %s, so each run encodes the walks: %s.", path, error.strerror)
