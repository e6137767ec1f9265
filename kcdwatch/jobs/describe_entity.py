"""Describe an entity of a model's knowledge graph, with the user's edits applied."""

import logging

from kcdwatch.bundle.checksums import read_graph, read_json
from kcdwatch.bundle.manifest import find_model_directory, read_manifest
from kcdwatch.config import ClassifySettings
from kcdwatch.errors import KcdwatchError, UsageError
from kcdwatch.knowledge.describe import describe_entity
from kcdwatch.knowledge.edits import read_overlay
from kcdwatch.knowledge.facts import EntityIndex

logger = logging.getLogger(__name__)


def describe_model_entity(settings: ClassifySettings, name: str) -> list[str]:
    model_directory = find_model_directory(settings.model)
    manifest = read_manifest(model_directory)
    overlay = read_overlay(settings.knowledge, read_graph(model_directory, manifest))
    try:
        entity_name = EntityIndex(overlay.graph.entities).require_name(name)
    except UsageError as error:
        # An unknown name exits 1, like an unknown outlet.
        raise KcdwatchError(error) from error
    entity_index = [entity.name for entity in overlay.graph.entities].index(entity_name)
    model_walks = read_json(model_directory, manifest, "walks")
    walks = overlay.update_walks(model_walks, manifest.preset.walks, manifest.training["seed"])
    logger.info("Model %s, graph %s.", manifest.identity, overlay.identity)
    return list(describe_entity(overlay.graph, entity_index, walks))
