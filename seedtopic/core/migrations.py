"""Bring a model that an earlier release saved up to today's format, one version at a time."""

from typing import Any

import torch

Manifest = dict[str, Any]
Tensors = dict[str, torch.Tensor]


def migrate(manifest: Manifest, tensors: Tensors) -> None:
    for step in (_migrate_from_1, _migrate_from_2)[manifest["format_version"] - 1 :]:
        step(manifest, tensors)


def _migrate_from_1(manifest: Manifest, tensors: Tensors) -> None:
    """Version 1 had one way to read text, and scorers that were plainly linear."""
    manifest["text_rules"] = {}
    for name in [name for name in tensors if name.endswith("scorer.weights")]:
        tensors[name.removesuffix("weights") + "typical_lead"] = torch.zeros((), device="cpu")


def _migrate_from_2(manifest: Manifest, tensors: Tensors) -> None:
    """In version 2, a scorer and its calibration were no components, and `stem` was one of the bindings."""
    manifest["text_rules"]["edition"] = 1
    manifest["provenance"]["named_columns"] = {}
    parameters, stem = manifest["provenance"]["parameters"], "Preprocessing.stem = True"
    parameters["stem"] = stem in parameters["bindings"]
    parameters["bindings"] = [binding for binding in parameters["bindings"] if binding != stem]
    # Documents were read whole, and the model's own answer was their shares.
    manifest["sharing"], manifest["splitting"] = {"component": "Sharing", "arguments": {}}, {}

    model = manifest["model"]
    if model["component"] == "SeedMatch":
        del tensors["model.scorer.typical_lead"]
    elif model["component"] == "SupervisionOnly":
        model["adopted"] = {"scorer": _scorer_from_2(tensors, "model.scorer")}
    elif "model.start_scorer.weights" in tensors:
        model["adopted"] = {"start_scorer": _scorer_from_2(tensors, "model.start_scorer")}


def _scorer_from_2(tensors: Tensors, prefix: str) -> Manifest:
    typical_lead = float(tensors.pop(f"{prefix}.typical_lead"))
    for name in ("idf", "weights"):
        tensors[f"{prefix}.layer.{name}"] = tensors.pop(f"{prefix}.{name}")
    tensors[f"{prefix}.calibration.scale"] = torch.ones((), dtype=torch.float32, device="cpu")
    calibration = {"component": "FixedScale", "arguments": {}}
    if typical_lead:
        calibration = {"component": "LeadScale", "arguments": {"typical_lead": typical_lead, "floor": 0.08}}
    return {"component": "RidgeScorer", "arguments": {"calibration": calibration}}
