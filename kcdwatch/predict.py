"""Predict each article's label from its text, with per-paragraph attributions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from math import inf
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from kcdwatch.bundle.manifest import Manifest, read_manifest
from kcdwatch.bundle.serialization import ModelComponents, load_components
from kcdwatch.features.annotations import NodeAnnotations
from kcdwatch.features.extension import extend_resources
from kcdwatch.features.featuriser import ArticleFeatures, Featuriser, TextEncoderFn
from kcdwatch.features.spans import extract_spans
from kcdwatch.features.summaries import compute_embedding, compute_opinion, iter_phrases
from kcdwatch.knowledge.edits import GraphOverlay
from kcdwatch.knowledge.walks import format_chain
from kcdwatch.model.batching import batch_by_length
from kcdwatch.model.encoder import load_encoder
from kcdwatch.model.graph_batch import GraphBatch, collate_graphs
from kcdwatch.model.sentiment import SentimentModel
from kcdwatch.model.trained_encoder import TrainedEncoder
from kcdwatch.types import (
    ArticleText,
    NotPolitical,
    ParagraphAttribution,
    Prediction,
    Walk,
    has_lean,
)

MAX_WALKS_PER_PARAGRAPH = 3
# Maximum paragraph nodes per forward pass. Infusion time is quadratic in this number.
BATCH_PARAGRAPHS = {"cpu": 512, "mps": 2048, "cuda": 4096}


class Predictor:
    """Run a trained model: featuriser, politics gate, network and lexicon."""

    def __init__(
        self,
        manifest: Manifest,
        components: ModelComponents,
        device: torch.device,
        encoder: TextEncoderFn,
        sentiment_model: TextEncoderFn | None,
    ) -> None:
        self.tasks = manifest.tasks
        self.components = components
        self.device = device
        components.network.set_embedding_tables(components.resources.tables)
        self.network = components.network.to(device)
        self.featuriser = Featuriser(
            manifest.preset.features, components.resources, encoder, sentiment_model
        )

    @classmethod
    def load(
        cls,
        model_directory: Path,
        device: torch.device,
        overlay: GraphOverlay | None = None,
        full_precision: bool = False,
    ) -> Self:
        """Load the model in `model_directory`, extended with `overlay` if one is given."""
        manifest = read_manifest(model_directory)
        components, settings = load_components(model_directory, manifest), manifest.preset.features
        resources = components.resources
        encoder = load_encoder(
            settings, resources.encoder, device, resources.ranges, full_precision
        )
        if overlay:
            walk_settings, seed = manifest.preset.walks, manifest.training["seed"]
            resources = extend_resources(resources, walk_settings, seed, overlay, encoder)
            components = replace(components, resources=resources)
        sentiment_model = None
        if settings.needs_sentiment_model:
            sentiment_model = SentimentModel(settings.sentiment_model, device)
        return cls(manifest, components, device, encoder, sentiment_model)

    @torch.no_grad()
    def __call__(self, articles: Sequence[ArticleText]) -> list[Prediction | NotPolitical]:
        """Return a Prediction per article, or NotPolitical if the gate rejects it."""
        encoder = self.featuriser.encoder
        if not isinstance(encoder, TrainedEncoder):
            return self._predict_features(self.featuriser(articles))
        spans = [extract_spans(text, self.featuriser.settings.mask_outlets) for text in articles]
        texts = [span.text for article_spans in spans for span in article_spans]
        vectors, token_logits, encodings = encoder.encode_texts(texts)
        nodes = map(NodeAnnotations, texts, encodings, token_logits)
        predictions = self._predict_features(self.featuriser.build_features(spans, vectors))
        return [
            _annotate_prediction(prediction, article, rows, list(islice(nodes, len(rows))))
            for prediction, article, rows in zip(
                predictions, articles, vectors.split(list(map(len, spans))), strict=True
            )
        ]

    def _predict_features(
        self, features: Sequence[ArticleFeatures]
    ) -> list[Prediction | NotPolitical]:
        gate_logits = list(map(self._compute_gate_logit, features))
        predictions: list[Prediction | NotPolitical] = list(map(NotPolitical, gate_logits))
        political_indices = [index for index, logit in enumerate(gate_logits) if logit > 0]
        node_counts = [len(features[index].spans) for index in political_indices]
        for batch in batch_by_length(node_counts, BATCH_PARAGRAPHS[self.device.type]):
            batch_predictions = self._predict_batch(
                [features[political_indices[index]] for index in batch]
            )
            for index, prediction in zip(batch, batch_predictions, strict=True):
                predictions[political_indices[index]] = prediction
        return predictions

    def _compute_gate_logit(self, article: ArticleFeatures) -> float:
        """Return infinity if the model has no gate."""
        gate = self.components.gate
        if gate is None:
            return inf
        return gate(torch.from_numpy(article.graph.text), article.texts).item()

    def _predict_batch(self, articles: list[ArticleFeatures]) -> Iterator[Prediction]:
        graphs = collate_graphs([article.graph for article in articles], self.device)
        output = self.network(graphs)
        logits = {task: task_logits.cpu().double() for task, task_logits in output.logits.items()}
        main_task, labels = next(iter(self.tasks.items()))
        # Paragraph logits sum to the article's logits only with the PA readout.
        has_attributions = has_lean(labels) and self.network.readout == "PA"
        node_logits = output.node_logits[main_task].cpu().double().numpy()
        walks = iter(self._select_top_walks(graphs, output.walk_weights))
        article_ends = np.cumsum([len(article.spans) for article in articles])
        for index, (article, article_node_logits) in enumerate(
            zip(articles, np.split(node_logits, article_ends), strict=False)
        ):
            lexicon_logits = (
                self.components.lexicon(article.texts) if self.components.lexicon else {}
            )
            for task, term_logits in lexicon_logits.items():
                logits[task][index] += torch.from_numpy(term_logits.sum(0))
            probabilities = {
                task: task_logits[index].softmax(0).tolist() for task, task_logits in logits.items()
            }
            pulls: list[float | None] = [None] * len(article.spans)
            if has_attributions:
                article_node_logits = article_node_logits + lexicon_logits.get(main_task, 0)
                pulls = (
                    article_node_logits[:, labels.index("right")]
                    - article_node_logits[:, labels.index("left")]
                ).tolist()
            nodes = zip(article.spans, article.cues, islice(walks, len(pulls)), pulls, strict=True)
            yield Prediction(
                probabilities=dict(zip(labels, probabilities[main_task], strict=True)),
                p_hyperpartisan=probabilities["hyperpartisan"][1]
                if "hyperpartisan" in probabilities
                else None,
                attributions=tuple(ParagraphAttribution(*node) for node in nodes),
            )

    def _select_top_walks(self, graphs: GraphBatch, weights: Tensor) -> list[tuple[Walk, ...]]:
        """Return each paragraph's MAX_WALKS_PER_PARAGRAPH walks with the highest `weights`."""
        resources = self.components.resources
        top_walks: list[list[Walk]] = [[] for _ in range(len(graphs.text))]
        order = weights.argsort(descending=True, stable=True)
        columns = (
            column[order].tolist() for column in (graphs.walk_paragraph, graphs.walk_row, weights)
        )
        for paragraph, row, weight in zip(*columns, strict=True):
            if len(top_walks[paragraph]) < MAX_WALKS_PER_PARAGRAPH:
                top_walks[paragraph].append(
                    Walk(format_chain(resources.knowledge, resources.walks[row]), weight)
                )
        return list(map(tuple, top_walks))


def _annotate_prediction(
    prediction: Prediction | NotPolitical,
    article: ArticleText,
    vectors: Tensor,
    nodes: Sequence[NodeAnnotations],
) -> Prediction | NotPolitical:
    """Add what only the trained encoder gives. `vectors` and `nodes` have an item per node."""
    if not isinstance(prediction, Prediction):
        return prediction
    attributions = tuple(
        replace(attribution, phrases=tuple(iter_phrases(article, attribution.span, node)))
        for attribution, node in zip(prediction.attributions, nodes, strict=True)
    )
    return replace(
        prediction,
        attributions=attributions,
        opinion=compute_opinion(vectors),
        embedding=compute_embedding(vectors, [node.text for node in nodes]),
    )
