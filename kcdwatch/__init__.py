"""Label the political perspective of news from RSS feeds, and report it per outlet.

    import kcdwatch

    model = kcdwatch.load_model()
    [prediction] = model.predict([
        "The Senate passed the budget on Tuesday by 52 votes to 48. The bill now goes to the "
        "House, where leaders of both parties expect a close vote next week."
    ])
    print(prediction.status, prediction.label, prediction.lean)

`fetch_feeds`, `import_articles`, `classify_articles`, `build_report`, `list_stories` and
`get_story` work on a database.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from kcdwatch.api import (
    build_report,
    classify_articles,
    fetch_feeds,
    get_story,
    import_articles,
    list_stories,
    load_model,
    retry_articles,
)
from kcdwatch.errors import KcdwatchError, UsageError
from kcdwatch.jobs.results import (
    ArticlePrediction,
    ClassifyResult,
    FetchResult,
    ImportResult,
    OutletSummary,
    PruneResult,
)
from kcdwatch.maintenance import list_outlets, merge_outlets, prune_database, rename_outlet
from kcdwatch.research import build_panel, validate_model
from kcdwatch.types import ArticleText

if TYPE_CHECKING:
    from kcdwatch.jobs.predict_texts import Model
    from kcdwatch.report.research_types import Panel, Validation
    from kcdwatch.report.story_types import StoryDetail, StoryReport
    from kcdwatch.report.types import Report

__version__ = "0.3.0"
__all__ = [
    "ArticlePrediction",
    "ArticleText",
    "ClassifyResult",
    "FetchResult",
    "ImportResult",
    "KcdwatchError",
    "Model",
    "OutletSummary",
    "Panel",
    "PruneResult",
    "Report",
    "StoryDetail",
    "StoryReport",
    "UsageError",
    "Validation",
    "build_panel",
    "build_report",
    "classify_articles",
    "fetch_feeds",
    "get_story",
    "import_articles",
    "list_outlets",
    "list_stories",
    "load_model",
    "merge_outlets",
    "prune_database",
    "rename_outlet",
    "retry_articles",
    "validate_model",
]

# These modules import PyTorch or pydantic, so they are loaded on first access.
_LAZY_CLASSES = {
    "Model": "kcdwatch.jobs.predict_texts",
    "Panel": "kcdwatch.report.research_types",
    "Validation": "kcdwatch.report.research_types",
    "Report": "kcdwatch.report.types",
    "StoryDetail": "kcdwatch.report.story_types",
    "StoryReport": "kcdwatch.report.story_types",
}


def __getattr__(name: str) -> type:
    if name not in _LAZY_CLASSES:
        raise AttributeError(f"module 'kcdwatch' has no attribute '{name}'")
    return getattr(import_module(_LAZY_CLASSES[name]), name)
