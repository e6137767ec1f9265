"""Load a pretrained ModernBERT, and cut it down to the student's size."""

import json
from dataclasses import dataclass, fields, replace
from pathlib import Path

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from kcdwatch.model.encoder_outputs import OUTPUT_SIZE
from kcdwatch.model.modernbert import ModernBert, ModernBertConfig
from kcdwatch.training.encoder.batches import PackedBatch

HEAD_INIT_STD = 0.002
# Our parameter names, and the checkpoint's.
_CHECKPOINT_NAMES = {
    "embeddings": "embeddings.tok_embeddings",
    "embedding_norm": "embeddings.norm",
    "attention_norm": "attn_norm",
    "qkv": "attn.Wqkv",
    "attention_output": "attn.Wo",
    "mlp_input": "mlp.Wi",
    "mlp_output": "mlp.Wo",
}


def load_tokenizer(checkpoint_directory: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(checkpoint_directory / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    # "[SEP]" in an article is text, not the separator token.
    tokenizer.encode_special_tokens = True
    return tokenizer


def load_pretrained(checkpoint_directory: Path) -> ModernBert:
    """Return the checkpoint's layers under a newly initialized head."""
    values = json.loads((checkpoint_directory / "config.json").read_bytes())
    values["head_size"] = values["hidden_size"] // values["num_attention_heads"]
    values["output_size"] = OUTPUT_SIZE
    config = ModernBertConfig(*(values[field.name] for field in fields(ModernBertConfig)))
    stored = load_file(checkpoint_directory / "model.safetensors")
    stored = {name.removeprefix("model."): weight for name, weight in stored.items()}
    with torch.device("meta"):
        model = ModernBert(config)
    state = {
        "head.weight": torch.randn(OUTPUT_SIZE, config.hidden_size) * HEAD_INIT_STD,
        "head.bias": torch.zeros(OUTPUT_SIZE),
    }
    for name in model.state_dict().keys() - state.keys():
        stored_name = ".".join(_CHECKPOINT_NAMES.get(part, part) for part in name.split("."))
        state[name] = stored[stored_name].float()
    model.load_state_dict(state, assign=True)
    return model


@dataclass(frozen=True)
class StudentShape:
    layer_count: int
    head_count: int
    intermediate_size: int


@torch.no_grad()
def prune_model(model: ModernBert, batch: PackedBatch, shape: StudentShape) -> ModernBert:
    """Return `model`'s first layers, with attention over whole sequences.

    Each keeps the heads and the feed-forward units that add most to its output on `batch`.
    """
    importances: dict[nn.Module, Tensor] = {}

    def record_importance(module: nn.Module, arguments: tuple[Tensor]) -> None:
        deviations = arguments[0][: len(batch.token_indices)].float().std(0)
        importances[module] = deviations * module.get_parameter("weight").norm(dim=0)

    layers = model.get_layers()[: shape.layer_count]
    hooks = [
        module.register_forward_pre_hook(record_importance)
        for layer in layers
        for module in (layer.attention_output, layer.mlp_output)
    ]
    batch.encode(model.eval())
    for hook in hooks:
        hook.remove()

    state, head_size = model.state_dict(), model.config.head_size
    for index, layer in enumerate(layers):
        head_importances = importances[layer.attention_output].view(-1, head_size).norm(dim=1)
        heads = head_importances.topk(shape.head_count).indices
        units = importances[layer.mlp_output].topk(shape.intermediate_size).indices
        qkv = layer.qkv.weight.unflatten(0, (3, -1, head_size))
        attention_output = layer.attention_output.weight.unflatten(1, (-1, head_size))
        weights = {
            "qkv": qkv[:, heads].flatten(0, 2),
            "attention_output": attention_output[:, heads].flatten(1),
            "mlp_input": layer.mlp_input.weight.unflatten(0, (2, -1))[:, units].flatten(0, 1),
            "mlp_output": layer.mlp_output.weight[:, units],
        }
        state |= {f"layers.{index}.{name}.weight": weight for name, weight in weights.items()}
    config = replace(
        model.config,
        num_hidden_layers=shape.layer_count,
        num_attention_heads=shape.head_count,
        intermediate_size=shape.intermediate_size,
        local_attention=None,
    )
    pruned = ModernBert(config).to(batch.token_ids.device)
    pruned.load_state_dict({name: state[name] for name in pruned.state_dict()})
    # Without the later layers, one nearly constant channel would dominate the head's input.
    pruned.final_norm.weight.div_(batch.encode(pruned.eval()).square().mean(0).sqrt())
    return pruned
