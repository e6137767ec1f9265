"""Classify texts in memory, with the cleaning of `import` and the predictor of `classify`."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import batched

from kcdwatch.bundle.checksums import read_graph
from kcdwatch.bundle.manifest import find_model_directory, read_manifest
from kcdwatch.config import ClassifySettings
from kcdwatch.ingest.records import parse_text_fields
from kcdwatch.jobs.classify import CHUNK_ARTICLES, limit_kernel_caches
from kcdwatch.jobs.prediction_pool import PredictorSpec, predict_chunk
from kcdwatch.jobs.results import ArticlePrediction
from kcdwatch.knowledge.edits import read_overlay
from kcdwatch.types import (
    Article,
    ArticleState,
    ArticleText,
    NotPolitical,
    PredictionFailure,
    PredictionResult,
)


class Model:
    """A loaded model. `kcdwatch.load_model` creates one.

    Attributes:
        identity: The name and checksum that are stored with this model's labels.
        labels: The labels that it predicts.
        device: "cpu", "cuda" or "mps".
    """

    def __init__(self, settings: ClassifySettings) -> None:
        model_directory = find_model_directory(settings.model)
        manifest = read_manifest(model_directory)
        overlay = read_overlay(settings.knowledge, read_graph(model_directory, manifest))
        limit_kernel_caches()
        spec = PredictorSpec(model_directory, settings.device, overlay)
        self.identity, self.labels = manifest.identity, manifest.labels
        self.device = spec.device.type
        self._predictor = spec.load_predictor()

    def __repr__(self) -> str:
        return f"<kcdwatch.Model {self.identity} on {self.device}>"

    def predict(self, texts: Iterable[str | ArticleText]) -> list[ArticlePrediction]:
        """Return one prediction for each item of `texts`, in order.

        Raises:
            TypeError: If `texts` is a single text or a table, or an item is of another type.
        """
        if isinstance(texts, str | bytes | ArticleText):
            raise TypeError("texts must be a list of texts, not a single one: use predict([text]).")
        # Iterating over a dict or a DataFrame would classify its keys or column names.
        if isinstance(texts, Mapping) or hasattr(texts, "columns"):
            raise TypeError(f"texts must be a list or one column, not a {type(texts).__name__}.")
        return self.predict_articles([_parse_text(text, index) for index, text in enumerate(texts)])

    def predict_articles(self, articles: Sequence[Article]) -> list[ArticlePrediction]:
        """As `predict`, for articles that are already cleaned. For kcdwatch's own commands."""
        valid_texts = (
            (index, article.text)
            for index, article in enumerate(articles)
            if article.state is ArticleState.STORED
        )
        results = {}
        for chunk in batched(valid_texts, CHUNK_ARTICLES):
            results.update(predict_chunk(self._predictor, dict(chunk)))
        return [
            _build_prediction(article, results.get(index)) for index, article in enumerate(articles)
        ]


def _parse_text(text: object, index: int) -> Article:
    if isinstance(text, str):
        text = ArticleText(text=text)
    if not isinstance(text, ArticleText):
        raise TypeError(f"texts[{index}] must be a str or ArticleText, not {type(text).__name__}.")
    try:
        return parse_text_fields({"title": text.title, "text": text.text})
    except ValueError as error:
        return Article(ArticleState.NOT_ARTICLE, detail=str(error))


def _build_prediction(article: Article, result: PredictionResult | None) -> ArticlePrediction:
    """`result` is None if validation rejected `article`."""
    paragraphs = article.text.paragraphs
    if result is None:
        return ArticlePrediction(article.state.value, paragraphs, article.detail)
    if isinstance(result, NotPolitical):
        return ArticlePrediction(result.status, paragraphs, article.detail)
    if isinstance(result, PredictionFailure):
        return ArticlePrediction(result.status, paragraphs, result.reason)
    return ArticlePrediction(
        status=result.status,
        paragraphs=paragraphs,
        label=result.label,
        lean=result.lean,
        probabilities=result.probabilities,
        p_hyperpartisan=result.p_hyperpartisan,
        attributions=result.attributions,
    )
