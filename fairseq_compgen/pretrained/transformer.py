"""Builds the lower layers of a pre-trained transformer, from its files or from the configuration in a checkpoint."""

from __future__ import annotations

import functools
import json
from pathlib import Path
from typing import Any

import torch

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.pretrained import failing_as
from fairseq_compgen.pretrained.encoders import fetch_encoder

ENOUGH_LAYERS = 8


def load_transformer(name: str, layers: int | None = None) -> tuple[Any, str]:
    """Returns the lowest `layers` of an encoder, and its tokenizer.json.

    By default a deep encoder loses its top third, which suits only pre-training. The model is built from the
    configuration as a checkpoint will store it, so what could not be rebuilt after training fails here.
    """
    folder = fetch_encoder(name)
    import transformers  # it takes seconds to import

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with failing_as(f"the encoder {name} cannot be loaded"):
        whole = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if whole.is_encoder_decoder:
            raise CompgenError(f"{name} has a decoder. --encoder takes an encoder alone, such as a BERT or a MiniLM")
        _keep_layers(whole, layers or max(ENOUGH_LAYERS, 2 * whole.num_hidden_layers // 3))
        model, report = transformers.AutoModel.from_pretrained(
            folder,
            config=_config(stored_config(whole)),
            trust_remote_code=False,
            output_loading_info=True,
            ignore_mismatched_sizes=True,  # so that the report names them
        )
        _require_weights(name, report)
        return _safe_under_autocast(model), _tokenizer(name, folder, len(model.get_input_embeddings().weight))


def blank_transformer(stored: dict[str, Any]) -> Any:
    """Builds a transformer with random weights, for a checkpoint to be loaded into."""
    import transformers

    return _safe_under_autocast(transformers.AutoModel.from_config(_config(stored), trust_remote_code=False))


def takes_autocast(model: Any) -> bool:
    """Whether a transformer of this module computes in half precision where autocast asks for it."""
    return not isinstance(model.forward, functools.partial)


def _safe_under_autocast(model: Any) -> Any:
    """Tries a model in bfloat16, and keeps it in full precision if that fails, as it does for the first DeBERTa."""
    ids = torch.zeros(1, 2, dtype=torch.long)
    try:
        with torch.random.fork_rng(devices=[]), torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
            model(input_ids=ids, attention_mask=torch.ones_like(ids))
    except Exception:  # a model that fails in any precision is refused at its first sentence
        model.forward = functools.partial(_in_full_precision, model)
    return model


def _in_full_precision(model: Any, *inputs: Any, **named: Any) -> Any:
    with torch.autocast(model.device.type, enabled=False):
        return type(model).forward(model, *inputs, **named)


def stored_config(config: Any) -> dict[str, Any]:
    return dict(json.loads(config.to_json_string()))


def _config(stored: dict[str, Any]) -> Any:
    """Reads a stored configuration. The model computes in float32, whatever precision it was saved in."""
    import transformers

    settings = {key: value for key, value in stored.items() if key not in ("dtype", "torch_dtype")}
    return transformers.AutoConfig.for_model(**settings, dtype="float32")


def _keep_layers(config: Any, layers: int) -> None:
    """Cuts the depth, and with it each setting that has an entry for every layer, such as `layer_types`."""
    depth = config.num_hidden_layers
    if layers < depth:
        lists = {key: value for key, value in vars(config).items() if isinstance(value, list | tuple)}
        config.update({key: value[:layers] for key, value in lists.items() if len(value) == depth})
        config.num_hidden_layers = layers


def _require_weights(name: str, report: dict[str, Any]) -> None:
    """Refuses an encoder that transformers has filled with random weights. The pooler is never used."""
    misshapen = [key if isinstance(key, str) else key[0] for key in report["mismatched_keys"]]
    for keys, fault in ((report["missing_keys"], "are not in its files"), (misshapen, "have another shape there")):
        if keys := sorted(key for key in keys if not key.startswith("pooler.")):
            raise CompgenError(
                f"the encoder {name} does not fit its config.json: {len(keys)} of the model's weights {fault}, "
                f"such as {', '.join(keys[:3])}"
            )


def _tokenizer(name: str, folder: Path, rows: int) -> str:
    """Returns tokenizer.json, if each piece that a sentence can have is among the embedding's `rows`."""
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False).backend_tokenizer
    added = tokenizer.get_added_tokens_decoder()
    if tokenizer.get_vocab_size(with_added_tokens=False) <= len(added):
        raise CompgenError(f"the encoder {name} has no tokenizer; save one into the same folder")
    last = max(row for row in tokenizer.get_vocab().values() if not (row in added and added[row].special))
    if last >= rows:
        raise CompgenError(f"the encoder {name} has embeddings for {rows} pieces, but its tokenizer has {last + 1}")
    return str(tokenizer.to_str())
