from dataclasses import fields, replace
from zlib import crc32

import pytest
import torch

from kcdwatch.features import extension
from kcdwatch.features.extension import embed_entities, extend_resources
from kcdwatch.features.resources import FeatureResources
from kcdwatch.knowledge.edits import read_overlay
from kcdwatch.knowledge.walks import format_sentence, generate_walks
from kcdwatch.model.network import EmbeddingTables
from kcdwatch.presets import WalkSettings

SETTINGS = WalkSettings(hops=3, per_entity=4)
ROE = '[people."Jane Roe"]\nfacts = ["is from Texas"]\n'


def make_random_tensor(seed, *shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


class RecordingEncoder:
    def __init__(self):
        self.read = []

    def __call__(self, texts):
        self.read += texts
        return torch.stack([make_random_tensor(crc32(text.encode()), 6) for text in texts])


def compute_expected_rows(resources):
    vectors = RecordingEncoder()(
        [format_sentence(resources.knowledge, walk) for walk in resources.walks]
    )
    return vectors @ resources.walk_projection + resources.walk_offset


@pytest.fixture
def resources(graph, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(extension, "MAX_UNCACHED_WALKS", 10)
    partial = replace(
        FeatureResources(**dict.fromkeys(field.name for field in fields(FeatureResources))),
        knowledge=graph,
        walks=generate_walks(graph, SETTINGS, 0),
        mean=make_random_tensor(0, 6),
        walk_projection=make_random_tensor(1, 6, 3),
        walk_offset=make_random_tensor(2, 3),
    )
    tables = EmbeddingTables(
        compute_expected_rows(partial),
        make_random_tensor(3, 2, 6),
        make_random_tensor(4, len(graph.entities), 5),
    )
    return replace(partial, tables=tables)


def test_new_alias_encodes_nothing(resources, apply_edits):
    encoder, overlay = (
        RecordingEncoder(),
        apply_edits('[people."Ted Cruz"]\naliases = ["Cancun Ted"]'),
    )
    extended = extend_resources(resources, SETTINGS, 0, overlay, encoder)
    assert (extended.knowledge, encoder.read) == (overlay.graph, [])
    assert extended.tables is resources.tables


def test_new_entity_encodes_only_its_walks(resources, apply_edits):
    encoder = RecordingEncoder()
    extended = extend_resources(resources, SETTINGS, 0, apply_edits(ROE), encoder)
    assert encoder.read and all(text.startswith("Jane Roe is from Texas") for text in encoder.read)
    assert extended.tables.walks[: len(resources.walks)].equal(resources.tables.walks)
    assert extended.tables.entities[:-1].equal(resources.tables.entities)
    torch.testing.assert_close(
        extended.tables.walks, compute_expected_rows(extended), atol=0.01, rtol=0
    )


def test_new_entity_embeddings_satisfy_transe(graph, apply_edits):
    names = [entity.name for entity in graph.entities]
    table = make_random_tensor(0, len(names), 5)
    row = dict(zip(names, table, strict=True))
    is_from = (row["Texas"] - row["Ted Cruz"] + row["Indiana"] - row["Todd Young"]) / 2
    appointed = (row["Tom Price"] + row["Robert F. Kennedy Jr."]) / 2 - row["Donald Trump"]
    overlay = apply_edits(
        '[people."Al Aide"]\nfacts = ["was appointed by Jane Roe"]\n'
        '[people."Jane Roe"]\nfacts = ["is from Texas", "was appointed by Donald Trump"]'
    )

    def rescale_vector(vector):
        return vector / vector.norm() * table.norm(dim=1).mean()

    roe = rescale_vector(row["Texas"] - is_from + row["Donald Trump"] + appointed)
    expected = torch.stack([rescale_vector(roe + appointed), roe])
    torch.testing.assert_close(embed_entities(table, overlay)[-2:], expected)


def test_regenerated_walks_are_encoded_once(resources, apply_edits):
    first, second, third = RecordingEncoder(), RecordingEncoder(), RecordingEncoder()
    importance = "[importance]\nis_a_member_of = 3\n"
    fresh = extend_resources(resources, SETTINGS, 0, apply_edits(importance), first)
    cached = extend_resources(resources, SETTINGS, 0, apply_edits(importance), second)
    assert len(first.read) > 10 and second.read == []
    assert cached.tables.walks.equal(fresh.tables.walks)
    torch.testing.assert_close(fresh.tables.walks, compute_expected_rows(fresh), atol=0.01, rtol=0)
    extend_resources(resources, SETTINGS, 0, apply_edits(importance + ROE), third)
    assert third.read and not set(third.read) & set(first.read)


def test_cache_is_not_shared_between_models(resources, apply_edits):
    overlay, encoder = apply_edits("importance.is_a_member_of = 3"), RecordingEncoder()
    extend_resources(resources, SETTINGS, 0, overlay, RecordingEncoder())
    extend_resources(replace(resources, mean=resources.mean + 1), SETTINGS, 0, overlay, encoder)
    assert len(encoder.read) > 10


def test_corrupt_or_unwritable_cache_does_not_change_results(
    resources, apply_edits, tmp_path, monkeypatch
):
    overlay = apply_edits("importance.is_a_member_of = 3")
    good = extend_resources(resources, SETTINGS, 0, overlay, RecordingEncoder()).tables.walks
    [file] = (tmp_path / "cache" / "kcdwatch").iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    assert extend_resources(resources, SETTINGS, 0, overlay, RecordingEncoder()).tables.walks.equal(
        good
    )
    monkeypatch.setenv("XDG_CACHE_HOME", str(file))
    assert extend_resources(resources, SETTINGS, 0, overlay, RecordingEncoder()).tables.walks.equal(
        good
    )


def test_empty_overlay_leaves_resources_unchanged(resources, graph):
    assert (
        extend_resources(
            resources, SETTINGS, 0, read_overlay(None, graph), RecordingEncoder()
        ).walks
        == resources.walks
    )
