"""Any encoder from the Hugging Face hub or a folder, run by sentence-transformers."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
from torch.nn.attention import SDPBackend, sdpa_kernel

from patent_spark.errors import UserError
from patent_spark.platform.hardware import best_device, has_fast_bfloat16
from patent_spark.settings.sections import TextSettings
from patent_spark.text.encoder import describe_encoder

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class Encoder:
    """Runs on a GPU where there is one, and in bfloat16 where the hardware has it."""

    def __init__(self, folder: Path, keep: int, precision: str) -> None:
        device = best_device()
        self._model = SentenceTransformer(str(folder / "model"), device=str(device))
        if precision == "auto" and has_fast_bfloat16(device):
            self._model.to(torch.bfloat16)
        self._keep = keep
        # On a CPU, small batches pad less and stay in the cache.
        self._batch_size = 256 if device.type == "cuda" else 8

    def encode(self, texts: pa.Array) -> np.ndarray:
        model = self._model
        plain = isinstance(model[0], Transformer) and not model.default_prompt_name
        if plain and model.tokenizer.padding_side == "right":
            vectors = self._encode_plain_text(texts.to_pylist())
        else:
            vectors = model.encode(
                texts.to_pylist(), batch_size=self._batch_size, show_progress_bar=False
            )
        return np.asarray(vectors, np.float32)[:, : self._keep]

    # cuDNN's attention would be compiled anew for each length of text.
    @sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])
    @torch.inference_mode()
    def _encode_plain_text(self, texts: list[str]) -> np.ndarray:
        """The library takes longer to pad a batch, token by token, than a GPU takes to run it."""
        model, tokenizer = self._model.eval(), self._model.tokenizer
        tokens = tokenizer(texts, truncation=True, max_length=model.max_seq_length)["input_ids"]
        lengths = np.array(list(map(len, tokens)))
        order, parts = np.argsort(-lengths, kind="stable"), []
        for start in range(0, len(order), self._batch_size):
            rows = order[start : start + self._batch_size]
            mask = np.arange(lengths[rows[0]]) < lengths[rows, None]
            ids = np.full(mask.shape, tokenizer.pad_token_id)
            ids[mask] = np.concatenate([tokens[row] for row in rows])
            batch = {"input_ids": ids, "attention_mask": mask.astype(int)}
            inputs = {name: torch.from_numpy(a).to(model.device) for name, a in batch.items()}
            parts.append(model(inputs)["sentence_embedding"])
        return np.asarray(torch.cat(parts).float().cpu().numpy()[np.argsort(order)])


def store(settings: TextSettings, folder: Path) -> None:
    """Copy the model into `folder`, so that workers and registered models need no hub."""
    model = _open(settings)
    if settings.max_tokens:
        model.max_seq_length = min(settings.max_tokens, model.max_seq_length or settings.max_tokens)
    width = model.encode(["patent"], show_progress_bar=False).shape[1]
    keep = min(width, settings.dimensions or width)
    model.save(str(folder / "model"), create_model_card=False)
    describe_encoder(folder, "transformer", keep, keep=keep, precision=settings.precision)


def _open(settings: TextSettings) -> Any:
    try:
        model: Any = SentenceTransformer(settings.encoder, device="cpu")
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"text.encoder={settings.encoder} could not be loaded ({cause}). Give `lsa`, the "
            "name of a model on the Hugging Face hub, or a folder that holds one."
        ) from None
    if settings.pooling == "auto":
        return model
    pooling = Pooling(model[0].get_embedding_dimension(), pooling_mode=settings.pooling)
    return SentenceTransformer(modules=[model[0], pooling], device="cpu")
