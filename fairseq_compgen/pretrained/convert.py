"""Converts a BART in Hugging Face's or fairseq's format to a folder that needs no further download."""

from __future__ import annotations

import hashlib
import json
import shutil
import sys
from argparse import Namespace
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from fairseq.data import Dictionary
from fairseq.models.bart import BARTModel, bart_base_architecture
from fairseq.tasks.denoising import DenoisingTask
from huggingface_hub.utils import disable_progress_bars

from fairseq_compgen.core.files import new_folder, read_bytes, write_lines
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.pretrained import failing_as, vocabulary
from fairseq_compgen.pretrained.folder import DEFAULT_BART, DICTIONARY, GPT2_FILES, MODEL, RECORD, RECORD_FORMAT
from fairseq_compgen.pretrained.hub import CONFIG, download, weight_files
from fairseq_compgen.pretrained.vocabulary import Vocabulary, misfit

Weights = dict[str, torch.Tensor]
Sizes = dict[str, Any]

EMBEDDING = "encoder.embed_tokens.weight"
TIED = (EMBEDDING, "decoder.embed_tokens.weight", "decoder.output_projection.weight")

ACTIVATIONS = {"gelu": "gelu", "relu": "relu", "gelu_new": "gelu_accurate"}

SIZES = {
    # fairseq's name: Hugging Face's
    **{f"{side}_embed_dim": "d_model" for side in ("encoder", "decoder")},
    **{f"{side}_ffn_embed_dim": f"{side}_ffn_dim" for side in ("encoder", "decoder")},
    **{name: name for side in ("encoder", "decoder") for name in (f"{side}_layers", f"{side}_attention_heads")},
    **{f"max_{side}_positions": "max_position_embeddings" for side in ("source", "target")},
}


def convert(name: str, out: Path) -> None:
    """Converts the BART `name`, which is a folder or else a model on the Hugging Face hub."""
    if not sys.stderr.isatty():
        disable_progress_bars()
    source = Path(name) if Path(name).is_dir() else download(name, vocabulary.FILES, name)
    if not ((source / MODEL).is_file() or (source / CONFIG).is_file()):
        raise CompgenError(f"{name} has neither Hugging Face's {CONFIG} nor fairseq's {MODEL}")
    with new_folder(out) as draft:
        weights, sizes = (_from_fairseq if (source / MODEL).is_file() else _from_hugging_face)(source, draft)
        args = Namespace(arch="bart_base", task="denoising", data=str(out.resolve()), seed=1, **sizes)
        vars(args).update({flag: str(out.resolve() / file) for flag, file in GPT2_FILES.items()}, bpe="gpt2")
        weights = _fitted(weights, args, draft / DICTIONARY, name)
        history = [{"criterion_name": "CrossEntropyCriterion", "best_loss": None}]
        torch.save({"args": args, "model": weights, "optimizer_history": history, "extra_state": {}}, draft / MODEL)
        digest = hashlib.sha256()
        for tensor in weights.values():
            digest.update(tensor.numpy().data)
        record = {"name": Path(name).resolve().name if Path(name).is_dir() else name, "sizes": sizes}
        RECORD_FORMAT.write(draft / RECORD, record | {"fingerprint": digest.hexdigest()[:12]})


def _reading(path: Path) -> AbstractContextManager[None]:
    return failing_as(f"{path} is damaged or is not a BART's")


def _from_hugging_face(source: Path, draft: Path) -> tuple[Weights, Sizes]:
    with _reading(source / CONFIG):
        config = json.loads(read_bytes(source / CONFIG))
        if config.get("model_type") != "bart":
            raise CompgenError(f"{source / CONFIG}: model_type must be bart, not {config.get('model_type')}")
        sizes = {ours: config[theirs] for ours, theirs in SIZES.items()}
    activation = config.get("activation_function", "gelu")
    weights: Weights = {}
    for path in weight_files(source):
        with _reading(path):
            stored = safetensors.torch.load_file(path) if path.suffix == ".safetensors" else _load(path)
            weights |= {key.removeprefix("model."): tensor for key, tensor in stored.items()}
    with _reading(path):
        tables = [weights.pop(key) for key in ("shared.weight", *TIED, "lm_head.weight") if key in weights]
        weights[EMBEDDING] = tables[0]
    unsupported = {
        f"the activation {activation}": activation not in ACTIVATIONS,
        "scaled embeddings": config.get("scale_embedding"),
        "untied embeddings": not all(torch.equal(tables[0], table) for table in tables),
        "a bias on its logits": weights.pop("final_logits_bias", torch.zeros(1)).any(),
    }
    for feature in (feature for feature, present in unsupported.items() if present):
        raise CompgenError(f"{source} has {feature}, which fairseq's BART lacks")
    pieces = Vocabulary.read(source)
    pieces.write_bpe(draft)
    write_lines(draft / DICTIONARY, pieces.dictionary(len(tables[0])))
    return weights, sizes | {"activation_fn": ACTIVATIONS[activation]}


def _from_fairseq(source: Path, draft: Path) -> tuple[Weights, Sizes]:
    """Reads an archive of fairseq's. It lacks the BPE files, so those of the default BART are downloaded."""
    with _reading(source / MODEL):
        state = _load(source / MODEL)
        args = state.get("args") or state["cfg"]["model"]
        bart_base_architecture(args)
        weights = {**state["model"], EMBEDDING: state["model"][EMBEDDING]}
        sizes = {name: getattr(args, name) for name in (*SIZES, "activation_fn")}
    (draft / DICTIONARY).write_bytes(read_bytes(source / DICTIONARY))
    if all((source / file).is_file() for file in GPT2_FILES.values()):
        for file in GPT2_FILES.values():
            shutil.copyfile(source / file, draft / file)
    else:
        try:
            Vocabulary.read(download(DEFAULT_BART, vocabulary.FILES, DEFAULT_BART, weights=False)).write_bpe(draft)
        except CompgenError as error:
            raise CompgenError(f"put GPT-2's encoder.json and vocab.bpe in {source}, since {error}") from None
    return weights, sizes


def _load(path: Path) -> Any:
    return torch.load(path, map_location="cpu", weights_only=True)


def _fitted(weights: Weights, args: Namespace, path: Path, name: str) -> Weights:
    """Loads the weights into fairseq's model, which proves that they fit, and returns its state."""
    with _reading(Path(name, DICTIONARY)):
        dictionary = Dictionary.load(str(path))
    rows = len(weights[EMBEDDING])
    if rows - len(dictionary) not in ((0,) if vocabulary.MASK in dictionary else (0, 1)):
        raise CompgenError(misfit(str(Path(name, DICTIONARY)), len(dictionary), rows))
    if rows == len(dictionary) and vocabulary.MASK not in dictionary:  # the denoising task would add a row for it
        args.task, task = "translation", Namespace(source_dictionary=dictionary, target_dictionary=dictionary)
    else:
        task = DenoisingTask(args, dictionary)
    weights = {key: tensor for key, tensor in weights.items() if not key.startswith("classification_head")}
    weights |= dict.fromkeys(TIED, weights[EMBEDDING])
    weights |= {f"{side}.version": torch.tensor([3.0]) for side in ("encoder", "decoder")}
    with _reading(Path(name)):
        bart_base_architecture(args)
        model = BARTModel.build_model(args, task)
        model.load_state_dict(weights, strict=True)
    return dict(model.state_dict())
