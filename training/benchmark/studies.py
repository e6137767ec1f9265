"""Declarative definitions of the studies: each is a list of overrides of one config."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kcdwatch.training.benchmark.trial import CUES


@dataclass(frozen=True)
class Variant:
    name: str
    # Keyed by dotted paths into `ExperimentConfig`.
    overrides: Mapping[str, object] = field(default_factory=dict)
    # The published accuracy and F1.
    published: str = ""
    # Variants with the same name are plotted as one line over x.
    x: float | None = None
    # True if the variant also runs without --full.
    coarse: bool = True
    # The names of the splits to pool. None takes all.
    splits: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Study:
    title: str
    variants: Sequence[Variant]
    preset: str = "quick"
    seeds: int = 1
    # The number of folds to run without --full. None runs all.
    folds: int | None = None
    # The x-axis label, for a line plot.
    axis: str = ""
    # True if the variant with the lowest validation loss is selected.
    selects_variant: bool = False
    # Whether the published figures were selected on validation data.
    published_validated: bool = False


_READOUT, _HEADS = "preset.network.readout", "preset.network.heads"
_WALK_POOLING, _INFUSION_POOLING = "preset.network.walk_pooling", "preset.network.infusion_pooling"
_POOLINGS = ("attention", "max", "mean")
# Each infusion variant, with the walk poolings that it is combined with without --full.
_INFUSIONS: list[tuple[str, Mapping[str, object], Sequence[str]]] = [
    *(
        (f"{n}-head attention", {_HEADS: n}, _POOLINGS[:pooling_count])
        for n, pooling_count in {1: 1, 2: 0, 4: 1, 8: 3, 16: 0, 32: 1}.items()
    ),
    *((pooling, {_INFUSION_POOLING: pooling}, _POOLINGS) for pooling in _POOLINGS[1:]),
]


def _make_ablation_overrides(*components: str) -> dict[str, object]:
    return {"removed": dict.fromkeys(components, 1.0)}


# With no walks, mean pooling leaves each paragraph's vector as it is.
_BASELINES: dict[str, dict[str, object]] = {
    "TF-IDF": {"model": "tf-idf"},
    "RoBERTa, two dense layers": {
        **_make_ablation_overrides("walks", *CUES),
        **{_INFUSION_POOLING: "mean", "preset.network.layers": 0},
    },
    "KGAP-style, entities only": {
        **_make_ablation_overrides("walks", *set(CUES) - {"entity"}),
        _INFUSION_POOLING: "mean",
    },
}
_PUBLISHED = {
    "RoBERTa, two dense layers": "87.08 / 81.34",
    "KGAP-style, entities only": "89.56 / 84.94",
}

_RESIDUAL = {
    "preset.network.residual_infusion": True,
    "preset.network.infusion_size": 128,
    "preset.network.hidden_size": 128,
    "preset.network.dropout": 0.3,
    "preset.network.input_dropout": 0.2,
    "preset.fit.epochs": 15,
    "preset.fit.averaging": 0.99,
}
_REGULARISED = _RESIDUAL | {
    "preset.network.dropout": 0.5,
    "preset.network.input_dropout": 0.6,
    "preset.fit.learning_rate": 3e-4,
    "preset.fit.weight_decay": 5e-3,
    "preset.fit.epochs": 20,
}
_LEXICON = {"preset.words": True}

STUDIES = {
    "semeval": Study("KCD", [Variant("PA", published="89.90 / 86.11")], preset="paper"),
    "variants": Study(
        "Variants of KCD",
        [
            Variant("residual", _RESIDUAL),
            Variant("residual, with words", _RESIDUAL | _LEXICON),
            Variant("regularised", _REGULARISED),
            Variant("regularised, with words", _REGULARISED | _LEXICON),
        ],
        selects_variant=True,
    ),
    "selection": Study(
        "What more epochs add, when the test fold may choose among them",
        [
            Variant("PA"),
            Variant(
                "PA, 80 epochs at one learning rate",
                {f"preset.fit.{name}": 80 for name in ("epochs", "plateau_epochs", "stop_epochs")},
            ),
        ],
    ),
    "table2": Study(
        "Table 2: readouts, ablations and baselines",
        [
            Variant("PA", published="90.87 / 87.87"),
            Variant("GA", {_READOUT: "GA"}, "88.52 / 84.13"),
            Variant("CA", {_READOUT: "CA"}, "89.77 / 85.26"),
            Variant("without cues", _make_ablation_overrides(*CUES), "88.22 / 83.53"),
            Variant("without walks", _make_ablation_overrides("walks"), "87.29 / 81.77"),
            *(
                Variant(name, overrides, _PUBLISHED.get(name, ""))
                for name, overrides in _BASELINES.items()
            ),
        ],
    ),
    "table4": Study(
        "Table 4: the readouts over five seeds",
        [
            Variant("PA", published="89.90 ± 0.68 / 86.11 ± 1.18"),
            Variant("GA", {_READOUT: "GA"}, "88.62 ± 0.32 / 83.86 ± 0.27"),
            Variant("CA", {_READOUT: "CA"}, "89.30 ± 0.24 / 84.85 ± 0.30"),
        ],
        seeds=5,
    ),
    "figure3": Study(
        "Figure 3: 5,088 walks of each length",
        [
            Variant(
                "PA",
                {"preset.walks.hops": hops, "preset.walks.sample": 5088},
                x=hops,
                coarse=hops in (1, 2, 4, 8, 10),
            )
            for hops in range(1, 11)
        ],
        folds=3,
        axis="triples in a walk",
    ),
    "figure4": Study(
        "Figure 4: pooling the walks, then infusing them",
        [
            Variant(
                f"{walk_pooling}, then {name}",
                {_WALK_POOLING: walk_pooling, **infusion_overrides},
                coarse=walk_pooling in coarse_poolings,
            )
            for walk_pooling in _POOLINGS
            for name, infusion_overrides, coarse_poolings in _INFUSIONS
        ],
        folds=3,
    ),
    "figure5": Study(
        "Figure 5: each cue removed with probability p",
        [
            Variant(cue, {"removed": {cue: n / 10} if n else {}}, x=n / 10, coarse=n % 5 == 0)
            for cue in CUES
            for n in range(11)
        ],
        folds=3,
        axis="p",
    ),
    "figure6": Study(
        "Figure 6: part of the training data",
        [
            Variant(name, {**overrides, "share": n / 10}, x=n / 10, coarse=n in (1, 3, 6, 10))
            for name, overrides in {"PA": {}, **_BASELINES}.items()
            for n in range(1, 11)
        ],
        folds=3,
        axis="share of the training articles",
    ),
    "allsides": Study(
        "AllSides ratings. This is not the paper's AllSides set, which is not public",
        [
            Variant("random split", splits=("random",)),
            Variant("media split", published="36.8 (BERT), 51.4 (triplet loss)", splits=("media",)),
            Variant("five folds by outlet", splits=tuple("01234")),
        ],
        preset="default",
        published_validated=True,
    ),
}
CUSTOM_CORPUS_STUDY = Study(
    "New KCD models, trained on this file by cross-validation", [Variant("PA")], preset="default"
)
