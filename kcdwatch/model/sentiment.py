"""The sentiment cue as the paper computes it."""

from collections.abc import Sequence

import torch
from torch import Tensor

from kcdwatch.model.batching import BatchRunner
from kcdwatch.model.device import choose_matmul_dtype
from kcdwatch.model.hub import ensure_checkpoint
from kcdwatch.presets import Checkpoint


class SentimentModel:
    """The paper's pretrained sentiment classifier. Input is truncated to 512 tokens."""

    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        # Imported lazily: it is slow, and the default model does not need it.
        from transformers import AutoModelForSequenceClassification, AutoTokenizer, logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        checkpoint_directory = ensure_checkpoint(checkpoint)
        self.tokenizer = AutoTokenizer.from_pretrained(checkpoint_directory, local_files_only=True)
        model = AutoModelForSequenceClassification.from_pretrained(
            checkpoint_directory, local_files_only=True
        )
        self.negative_index = model.config.label2id["NEGATIVE"]
        self.runner = BatchRunner(model, device, choose_matmul_dtype(device))

    def __call__(self, texts: Sequence[str]) -> Tensor:
        """Return the log-odds of negative sentiment. Shape: [texts]."""
        ids = self.tokenizer(list(texts), truncation=True)["input_ids"]
        logits = self.runner.run_batches(ids, self.tokenizer.pad_token_id, self._compute_logits)
        return logits[:, self.negative_index] - logits[:, 1 - self.negative_index]

    def _compute_logits(self, ids: Tensor, attention_mask: Tensor) -> Tensor:
        return self.runner.model(ids, attention_mask=attention_mask).logits
