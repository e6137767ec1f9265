"""Model hyperparameters and the named presets."""

from collections.abc import Mapping
from functools import reduce
from operator import getitem
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

Pooling = Literal["attention", "max", "mean"]


class FrozenModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def apply_overrides(self, overrides: Mapping[str, object]) -> Self:
        """Return a validated copy with `overrides`, keyed by paths such as "network.heads"."""
        fields = self.model_dump()
        for dotted_path, value in overrides.items():
            *parents, field_name = dotted_path.split(".")
            reduce(getitem, parents, fields)[field_name] = value
        return self.model_validate(fields)


class Checkpoint(FrozenModel):
    """A pretrained model on the Hugging Face hub, pinned to one commit."""

    repository: str
    revision: str
    files: tuple[str, ...]


ROBERTA = Checkpoint(
    repository="FacebookAI/roberta-base",
    revision="e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    files=("config.json", "tokenizer.json", "model.safetensors"),
)
SST2 = Checkpoint(
    repository="distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    revision="714eb0fa89d2f80546fda750413ed43d93601a13",
    files=("config.json", "tokenizer_config.json", "vocab.txt", "model.safetensors"),
)


class FeatureSettings(FrozenModel):
    # Use the encoder in the model directory, which also gives sentiment and has named topics.
    # The fields for the pretrained encoder, sentiment and topics then have no effect.
    trained_encoder: bool = False
    encoder: Checkpoint = ROBERTA
    encoder_layers: int = 12
    standardise: bool = False
    mask_outlets: bool = False
    sentiment_model: Checkpoint = SST2
    distil_sentiment: bool = False
    min_topic_size: int = 10

    @property
    def needs_sentiment_model(self) -> bool:
        return not (self.trained_encoder or self.distil_sentiment)


class WalkSettings(FrozenModel):
    hops: int = 8
    per_entity: int = 28
    # p(r) of equation 3, by relation name. Unlisted relations have 0.
    importance: dict[str, float] = {}
    revisit: bool = True
    # The size of a random sample of the walks to keep. None keeps all.
    sample: int | None = None


class NetworkSettings(FrozenModel):
    text_size: int = 768
    # The number of leading columns of a paragraph's vector that the network reads. None reads all.
    input_size: int | None = None
    walk_size: int = 768
    entity_size: int = 768
    infusion_size: int = 768
    hidden_size: int = 512
    heads: int = 8
    layers: int = 2
    dropout: float = 0.6
    input_dropout: float = 0.0
    residual_infusion: bool = False
    walk_pooling: Pooling = "attention"
    infusion_pooling: Pooling = "attention"
    readout: Literal["PA", "CA", "GA"] = "PA"


class FitSettings(FrozenModel):
    epochs: int = 150
    batch_size: int = 16
    learning_rate: float = 1e-3
    weight_decay: float = 1e-4
    plateau_epochs: int = 20
    # Early-stopping patience. None trains on all articles for all `epochs`, with no validation set.
    stop_epochs: int | None = 40
    # Weight classes equally, and each outlet by the square root of its article count.
    balance: bool = False
    # Per-step decay of the exponential moving average of the weights. 0 disables averaging.
    averaging: float = 0.0


class Preset(FrozenModel):
    """All hyperparameters of a model. The field defaults are the paper's values."""

    features: FeatureSettings = FeatureSettings()
    walks: WalkSettings = WalkSettings()
    network: NetworkSettings = NetworkSettings()
    fit: FitSettings = FitSettings()
    # Use the extended knowledge graph instead of the paper's.
    own_graph: bool = False
    # Add a linear TF-IDF model (the lexicon) to the network's logits.
    words: bool = False
    # The lexicon's count for a term inside quotation marks. An unquoted term counts 1.
    quoted_weight: float = 0.25
    # Exclude lexicon terms that contain a party's or politician's name, except listed epithets.
    ignore_names: bool = False
    # Calibrate on held-out outlets. Costs one extra training run per fold.
    calibrate: bool = False
    # Use the politics gate, so that non-political articles get no label.
    decline: bool = False
    # Run the encoder in int8 in `classify`. Quantization error is too large with 12 layers.
    int8: bool = False

    @model_validator(mode="after")
    def _validate_dependencies(self) -> Self:
        if self.decline and not self.features.standardise:
            raise ValueError("decline=True requires features.standardise=True")
        return self


PRESETS = {
    "paper": Preset(),
    # For the paper's studies on a CPU. `standardise` also projects the walks to `walk_size`.
    "quick": Preset(
        features=FeatureSettings(standardise=True),
        network=NetworkSettings(walk_size=64, entity_size=64, infusion_size=64, hidden_size=64),
        fit=FitSettings(epochs=10),
    ),
    "default": Preset(
        features=FeatureSettings(
            encoder_layers=2,
            standardise=True,
            mask_outlets=True,
            distil_sentiment=True,
            min_topic_size=80,
        ),
        walks=WalkSettings(
            hops=3,
            per_entity=12,
            importance={
                **dict.fromkeys(
                    ("affiliated_to", "appoint", "favor", "has_record", "worked_for"), 1
                ),
                **{"led": 0.5, "held_office": -0.5, "is_a_member_of": -0.5},
                **{"part_of": -1, "sits_on": -1.5, "overlap_with": -3},
            },
            revisit=False,
        ),
        network=NetworkSettings(
            walk_size=64,
            entity_size=64,
            infusion_size=128,
            hidden_size=128,
            heads=4,
            dropout=0.3,
            input_dropout=0.2,
            residual_infusion=True,
        ),
        fit=FitSettings(
            epochs=4,
            batch_size=32,
            weight_decay=5e-3,
            stop_epochs=None,
            balance=True,
            averaging=0.995,
        ),
        own_graph=True,
        words=True,
        quoted_weight=0.0,
        ignore_names=True,
        calibrate=True,
        decline=True,
        int8=True,
    ),
}

# What `train --new-encoder` changes in the default preset.
TRAINED_ENCODER_OVERRIDES = {
    "features.trained_encoder": True,
    "features.distil_sentiment": False,
    "network.text_size": 160,
    # The later columns describe the subject, which must not move lean.
    "network.input_size": 32,
}
