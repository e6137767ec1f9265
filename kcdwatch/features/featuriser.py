"""Build article graphs from article text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import torch
from torch import Tensor

from kcdwatch.cues.quotation import has_quotation
from kcdwatch.cues.tense import TenseDetector
from kcdwatch.features.resources import FeatureResources
from kcdwatch.features.spans import extract_spans
from kcdwatch.knowledge.linker import Linker
from kcdwatch.knowledge.walks import get_endpoints
from kcdwatch.model.encoder_outputs import POLARITIES, SENTIMENT
from kcdwatch.model.graph import ArticleGraph, NodeType, ParagraphLinks, build_graph
from kcdwatch.model.sentiment_head import SentimentHead, hash_terms
from kcdwatch.model.topics import assign_topics
from kcdwatch.presets import FeatureSettings
from kcdwatch.types import TENSES, ArticleText, ParagraphCues, Span

# Maps texts to a tensor with one row per text. Training passes memoized implementations.
TextEncoderFn = Callable[[Sequence[str]], Tensor]


@dataclass(frozen=True, slots=True)
class ArticleFeatures:
    """One article's graph, with the span and cues of each paragraph node."""

    graph: ArticleGraph
    spans: list[Span]
    cues: list[ParagraphCues]

    @property
    def texts(self) -> list[str]:
        return [span.text for span in self.spans]


class Featuriser:
    def __init__(
        self,
        settings: FeatureSettings,
        resources: FeatureResources,
        encoder: TextEncoderFn,
        sentiment_model: TextEncoderFn | None,
    ) -> None:
        """`sentiment_model` is None if `settings.needs_sentiment_model` is False."""
        self.settings = settings
        self.resources = resources
        self.encoder = encoder
        self.sentiment_model = sentiment_model
        if resources.sentiment_head:
            self.sentiment_head = SentimentHead(len(resources.mean)).eval()
            self.sentiment_head.load_state_dict(resources.sentiment_head)
        self.tense_detector = TenseDetector(resources.tagger)
        self.linker = Linker(resources.knowledge)
        self.walks_by_entity: list[list[int]] = [[] for _ in resources.knowledge.entities]
        for row, walk in enumerate(resources.walks):
            self.walks_by_entity[get_endpoints(resources.knowledge, walk[0])[0]].append(row)

    def __call__(self, articles: Sequence[ArticleText]) -> list[ArticleFeatures]:
        spans = [extract_spans(article, self.settings.mask_outlets) for article in articles]
        vectors = self.encoder([span.text for article in spans for span in article])
        return self.build_features(spans, vectors)

    @torch.no_grad()
    def build_features(self, spans: Sequence[list[Span]], vectors: Tensor) -> list[ArticleFeatures]:
        """`spans` has each article's nodes, and `vectors` the encoder's row for each node."""
        texts = [span.text for article in spans for span in article]
        standardised_vectors = self.resources.standardise_vectors(vectors)
        topics = assign_topics(standardised_vectors, self.resources.centroids).tolist()
        polarities = self._compute_polarities(texts, vectors, standardised_vectors)
        node_cues = zip(topics, polarities, strict=True)
        inputs = standardised_vectors if self.settings.standardise else vectors
        return [
            self._build_article(article, rows, list(islice(node_cues, len(article))))
            for article, rows in zip(spans, inputs.split(list(map(len, spans))), strict=True)
        ]

    def _compute_polarities(
        self, texts: list[str], vectors: Tensor, standardised_vectors: Tensor
    ) -> list[str]:
        """Return one of POLARITIES for each text. Only the trained encoder gives "neutral"."""
        if self.settings.trained_encoder:
            return [POLARITIES[index] for index in vectors[:, SENTIMENT].argmax(1).tolist()]
        if self.sentiment_model:
            logits = self.sentiment_model(texts).flatten()
        else:
            logits = self.sentiment_head(standardised_vectors, list(map(hash_terms, texts)))
        return ["negative" if logit > 0 else "positive" for logit in logits.tolist()]

    def _build_article(
        self, spans: list[Span], vectors: Tensor, node_cues: list[tuple[int, str]]
    ) -> ArticleFeatures:
        mentions = self.linker([span.text for span in spans])
        cues, links = [], []
        for span, entities, (topic, polarity) in zip(spans, mentions, node_cues, strict=True):
            paragraph_cues = ParagraphCues(
                topic=self.resources.topics[topic],
                negative=polarity == "negative",
                tenses=self.tense_detector(span.text),
                quoted=has_quotation(span.text),
                entities=tuple(self.resources.knowledge.entities[row].name for row in entities),
                neutral=polarity == "neutral",
            )
            cue_rows: dict[NodeType, Sequence[int]] = {
                NodeType.TOPIC: [topic],
                NodeType.SENTIMENT: [int(paragraph_cues.negative)],
                NodeType.TENSE: sorted(map(TENSES.index, paragraph_cues.tenses)),
                NodeType.QUOTATION: [int(paragraph_cues.quoted)],
                NodeType.ENTITY: entities,
            }
            walk_rows = [row for entity in entities for row in self.walks_by_entity[entity]]
            cues.append(paragraph_cues)
            links.append(ParagraphLinks(cue_rows, walk_rows))
        return ArticleFeatures(build_graph(vectors.numpy(), links), spans, cues)
