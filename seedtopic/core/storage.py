"""Save and load fitted topics as arrays and plain data. Loading runs no stored code."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from seedtopic import __version__
from seedtopic.core.fitted import FittedTopics
from seedtopic.core.kinds import Model
from seedtopic.core.problem import Shape
from seedtopic.core.runtime import repeatable
from seedtopic.core.seeds import Seeds
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.vocabulary import Vocabulary
from seedtopic.errors import SeedTopicError
from seedtopic.registry import from_spec, to_spec

FORMAT_VERSION = 2
MANIFEST, WEIGHTS = MODEL_FILES = ("model.json", "weights.safetensors")
MODEL_FOLDER = "model"
"""Where a fit's output folder keeps its model."""


def write_model(fitted: FittedTopics, folder: Path) -> None:
    for name, content in model_files(fitted).items():
        (folder / name).write_bytes(content)


def model_files(fitted: FittedTopics) -> dict[str, bytes]:
    """The content of each of `MODEL_FILES`."""
    tensors = {f"model.{name}": tensor for name, tensor in fitted.model.state_dict().items()}
    tensors["word_scores"] = torch.from_numpy(fitted.word_scores)
    weights = safetensors.torch.save(
        {name: tensor.cpu().contiguous().clone() for name, tensor in tensors.items()}
    )
    manifest = {
        "format_version": FORMAT_VERSION,
        "seedtopic_version": __version__,
        "model": to_spec(fitted.model),
        "seeds": fitted.seeds.as_typed() or None,
        "provenance": fitted.provenance,
        "text_rules": asdict(fitted.vocabulary.rules),
        "history": fitted.history,
        "vocabulary": fitted.vocabulary.words,
    }
    manifest["sha256"] = _digest(manifest, weights)
    return {MANIFEST: json.dumps(manifest).encode(), WEIGHTS: weights}


def read_model(folder: Path, device: torch.device) -> FittedTopics:
    """Open a model's folder, or the output folder of a fit."""
    if not (folder / MANIFEST).exists() and (folder / MODEL_FOLDER).is_dir():
        folder /= MODEL_FOLDER
    try:
        return _read(folder, device)
    except OSError as error:
        raise SeedTopicError(
            f"Cannot read {error.filename}: {error.strerror}. Give the folder that a fit or a save wrote."
        ) from None
    except SeedTopicError as error:
        raise SeedTopicError(f"Cannot load the model in {folder}: {error}") from None
    except (ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
        raise SeedTopicError(
            f"The model in {folder} is damaged ({type(error).__name__}: {error}). Restore it or fit again."
        ) from None


def _read(folder: Path, device: torch.device) -> FittedTopics:
    manifest = json.loads((folder / MANIFEST).read_bytes())
    if manifest["format_version"] not in range(1, FORMAT_VERSION + 1):
        raise SeedTopicError(
            f"it has format version {manifest['format_version']!r}, and seedtopic {__version__} reads "
            f"versions up to {FORMAT_VERSION}. Upgrade seedtopic."
        )
    model: Model = from_spec(manifest["model"])
    weights = (folder / WEIGHTS).read_bytes()
    if manifest.pop("sha256") != _digest(manifest, weights):
        raise SeedTopicError("its files were cut short or altered. Restore them or fit again.")
    tensors = safetensors.torch.load(weights)
    if manifest["format_version"] == 1:
        _migrate_from_1(manifest, tensors)
    word_scores = tensors.pop("word_scores").numpy()
    with repeatable(0, device), device:  # allocating draws random numbers
        model.allocate(Shape(*word_scores.shape))
    model.load_state_dict({name.removeprefix("model."): tensor for name, tensor in tensors.items()})
    vocabulary = Vocabulary(manifest["vocabulary"], TextRules(**manifest["text_rules"]))
    seeds = Seeds.parse(manifest["seeds"])
    return FittedTopics(
        model.eval(), vocabulary, seeds, word_scores, manifest["history"], manifest["provenance"]
    )


def _migrate_from_1(manifest: dict[str, Any], tensors: dict[str, torch.Tensor]) -> None:
    """Version 1 had one way to read text, and scorers that were plainly linear."""
    manifest["text_rules"] = {}
    for name in [name for name in tensors if name.endswith("scorer.weights")]:
        tensors[name.removesuffix("weights") + "typical_lead"] = torch.zeros((), device="cpu")


def _digest(manifest: dict[str, Any], weights: bytes) -> str:
    digest = hashlib.sha256(json.dumps(manifest).encode())
    digest.update(weights)
    return digest.hexdigest()
