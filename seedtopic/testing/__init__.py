"""The contract of each kind of component. Run it on your own with `check_component`."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from seedtopic.components.models.neural import NeuralModel
from seedtopic.components.trainer import Trainer
from seedtopic.core.kinds import LossSource
from seedtopic.core.runtime import repeatable
from seedtopic.registry import Entry, entries, lookup
from seedtopic.testing import labelling, models, network, refining, sharing, training
from seedtopic.testing.samples import sample_problem, sample_texts, with_declared

__all__ = ["check_component", "instantiate", "sample_problem", "sample_texts"]
_CPU = torch.device("cpu")
_CONTRACTS = {
    kind: contract
    for module in (labelling, models, network, refining, sharing, training)
    for kind, contract in module.CONTRACTS.items()
}
_USUAL_PARTS = {
    "encoder": "MeanEmbeddings",
    "word_encoder": "FeedForwardWords",
    "decoder": "AdditiveSeedDecoder",
    "posterior": "ContextPosterior",
}
_PLACES = {kind: kind for kind in (*_USUAL_PARTS, "supervision")} | {"regularizer": "regularizers"}
"""The argument of NeuralModel that takes each kind."""


def check_component(
    name: str,
    /,
    *,
    partners: Mapping[str, Any] | None = None,
    column_values: Mapping[str, Sequence[Any]] | None = None,
    **arguments: Any,
) -> None:
    """Raise AssertionError, with what failed, unless the registered component keeps its kind's contract.

    It is built with `arguments` and its defaults. A required component is the first of its kind.
    `partners` are arguments of the NeuralModel that a part or a loss is tried in, with components as names
    or instances. `column_values` has a list for each column, to go with `sample_texts`. By default, a
    declared column holds each text's theme.
    """
    entry = lookup(name)
    base, contract = _CONTRACTS[entry.kind]
    with repeatable(0, _CPU), _naming(entry):
        assert issubclass(entry.cls, base), f"it must subclass {base.__name__}"
        assert entry.summary, "the first line of its docstring must say what it is"
        assert not partners or entry.kind in _PLACES, (
            "its partners are its own arguments, so give them as those"
        )
        component, others = (
            instantiate(entry, **arguments),
            {k: _built(v) for k, v in (partners or {}).items()},
        )
        problem = with_declared(sample_problem(), [component, others], column_values or {})
        if isinstance(component, LossSource):
            place = _PLACES[entry.kind]
            model = _network(others | {place: [*others.get(place, ()), component]})
            training.check_loss(component, model, problem)
        contract(component, problem)
        if others and not isinstance(component, LossSource):
            models.check_model(_network(others | {entry.kind: instantiate(entry, **arguments)}), problem)


@contextmanager
def _naming(entry: Entry) -> Iterator[None]:
    start = f"{entry.name} breaks the contract of the kind {entry.kind!r}"
    try:
        yield
    except AssertionError as error:
        raise AssertionError(f"{start}: {error}") from error
    except Exception as error:
        hint = " If it needs particular parts beside it, name them in `partners`." * (entry.kind in _PLACES)
        raise AssertionError(f"{start}: it raised {type(error).__name__}: {error}.{hint}") from error


def _built(partner: Any) -> Any:
    if isinstance(partner, list | tuple):
        return list(map(_built, partner))
    return instantiate(lookup(partner)) if isinstance(partner, str) else partner


def _network(arguments: dict[str, Any]) -> NeuralModel:
    """The paper's parts stand in for those that are not given."""
    parts = {
        place: _built(name) for place, name in _USUAL_PARTS.items() if place not in arguments
    } | arguments
    if not parts["decoder"].is_mixture or parts["word_encoder"] is None:
        parts["posterior"] = arguments.get("posterior")
    parts.setdefault("trainer", Trainer(steps=10))
    return NeuralModel(**parts)


def instantiate(entry: Entry, **arguments: Any) -> Any:
    for parameter in entry.parameters:
        if parameter.default is inspect.Parameter.empty and parameter.name not in arguments:
            kind = parameter.annotation
            fitting = [other for other in entries() if isinstance(kind, type) and issubclass(other.cls, kind)]
            assert fitting, f"give a value for {parameter.name}"
            arguments[parameter.name] = instantiate(fitting[0])
    return entry.cls(**arguments)
