"""The contract of each kind of component. Run it on your own with `check_component`."""

import inspect
from typing import Any

import torch

from seedtopic.core.runtime import repeatable
from seedtopic.registry import Entry, entries, lookup
from seedtopic.testing import models, network, refining, training
from seedtopic.testing.samples import sample_problem, sample_texts

__all__ = ["check_component", "instantiate", "sample_problem", "sample_texts"]
_CPU = torch.device("cpu")
_CONTRACTS = models.CONTRACTS | network.CONTRACTS | refining.CONTRACTS | training.CONTRACTS


def check_component(name: str, **arguments: Any) -> None:
    """Raise AssertionError unless the registered component keeps the contract of its kind.

    It is built with `arguments` and its defaults. A required component is the first of its kind.
    """
    entry = lookup(name)
    base, contract = _CONTRACTS[entry.kind]
    assert issubclass(entry.cls, base), f"a {entry.kind} must subclass {base.__name__}"
    assert entry.summary, "the first line of its docstring must say what it is"
    with repeatable(0, _CPU):
        contract(instantiate(entry, **arguments), sample_problem())


def instantiate(entry: Entry, **arguments: Any) -> Any:
    for parameter in entry.parameters:
        if parameter.default is inspect.Parameter.empty and parameter.name not in arguments:
            kind = parameter.annotation
            fitting = [other for other in entries() if isinstance(kind, type) and issubclass(other.cls, kind)]
            assert fitting, f"give a value for {parameter.name}"
            arguments[parameter.name] = instantiate(fitting[0])
    return entry.cls(**arguments)
