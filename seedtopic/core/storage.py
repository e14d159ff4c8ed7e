"""Save and load fitted topics as arrays and plain data. Loading runs no stored code."""

import hashlib
import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from seedtopic import __version__
from seedtopic.core.fitted import Fit
from seedtopic.core.kinds import Model
from seedtopic.core.migrations import migrate
from seedtopic.core.passages import Splitting
from seedtopic.core.problem import Shape
from seedtopic.core.runtime import PrivateRandomState, device_for
from seedtopic.core.seeds import Revision, Seeds
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.vocabulary import Vocabulary
from seedtopic.errors import SeedTopicError
from seedtopic.registry import from_spec, to_spec

FORMAT_VERSION = 3
MANIFEST, WEIGHTS = MODEL_FILES = ("model.json", "weights.safetensors")
MODEL_FOLDER = "model"
"""Where a fit's output folder keeps its model."""


def write_model(fitted: Fit, folder: Path) -> None:
    for name, content in model_files(fitted).items():
        (folder / name).write_bytes(content)


def model_files(fitted: Fit) -> dict[str, bytes]:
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
        "sharing": to_spec(fitted.sharing),
        "splitting": asdict(fitted.splitting),
        "seeds": fitted.seeds.as_typed() or None,
        "provenance": fitted.provenance,
        "text_rules": asdict(fitted.vocabulary.rules),
        "history": fitted.history,
        "vocabulary": fitted.vocabulary.words,
    }
    manifest["sha256"] = _digest(manifest, weights)
    return {MANIFEST: json.dumps(manifest).encode(), WEIGHTS: weights}


def read_model(folder: Path, device: torch.device | None) -> Fit:
    """Open a model's folder, or the output folder of a fit."""
    if not (folder / MANIFEST).exists() and (folder / MODEL_FOLDER).is_dir():
        folder /= MODEL_FOLDER
    try:
        return model_from((folder / MANIFEST).read_bytes(), (folder / WEIGHTS).read_bytes(), device)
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


@torch.inference_mode(False)
def model_from(described: bytes, weights: bytes, device: torch.device | None) -> Fit:
    """From the content of `MODEL_FILES`."""
    manifest = json.loads(described)
    if manifest["format_version"] not in range(1, FORMAT_VERSION + 1):
        raise SeedTopicError(
            f"it has format version {manifest['format_version']!r}, and seedtopic {__version__} reads "
            f"versions up to {FORMAT_VERSION}. Upgrade seedtopic."
        )
    if manifest.pop("sha256") != _digest(manifest, weights):
        raise SeedTopicError("its files were cut short or altered. Restore them or fit again.")
    tensors = safetensors.torch.load(weights)
    migrate(manifest, tensors)
    word_scores = tensors.pop("word_scores").numpy()
    model: Model = from_spec(manifest["model"])
    with PrivateRandomState(), torch.device("cpu"):
        model.allocate(Shape(*word_scores.shape))
    model.load_state_dict({name.removeprefix("model."): t for name, t in tensors.items()}, assign=True)
    model.to(device or device_for(model, sys.maxsize))  # it may be given any number of documents
    vocabulary = Vocabulary(manifest["vocabulary"], TextRules(**manifest["text_rules"]))
    seeds = Seeds.parse(manifest["seeds"], vocabulary.rules.edition)
    seeds = seeds.with_derived(manifest["provenance"].get("description_words", {}))
    seeds = seeds.revised(Revision(*manifest["provenance"].get("revision", ({}, {}))))
    history, provenance = manifest["history"], manifest["provenance"]
    sharing, splitting = from_spec(manifest["sharing"]), Splitting(**manifest["splitting"])
    return Fit(model.eval(), vocabulary, seeds, word_scores, history, provenance, sharing, splitting)


def _digest(manifest: dict[str, Any], weights: bytes) -> str:
    digest = hashlib.sha256(json.dumps(manifest).encode())
    digest.update(weights)
    return digest.hexdigest()
