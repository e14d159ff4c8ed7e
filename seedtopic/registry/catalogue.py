"""The table of registered components."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from seedtopic.errors import SeedTopicError, did_you_mean
from seedtopic.registry.arguments import check_and_record_arguments
from seedtopic.registry.plugins import load_installed
from seedtopic.registry.private_gin import gin

KINDS = (
    "model",
    "encoder",
    "word_encoder",
    "decoder",
    "posterior",
    "supervision",
    "refinement",
    "view",
    "embedder",
    "scorer",
    "calibration",
    "seed_weighting",
    "free_topics",
    "selection",
    "regularizer",
    "augmentation",
    "optimizer",
    "schedule",
    "ranking",
    "splitter",
    "roll_up",
    "mixture",
    "tagger",
    "reseeding",
    "correction",
    "review",
    "metric",
    "settings",
)

_Class = TypeVar("_Class", bound=type)


@dataclass(frozen=True)
class Entry:
    kind: str
    name: str
    cls: type

    @property
    def summary(self) -> str:
        return (self.cls.__doc__ or "").strip().partition("\n")[0]

    @property
    def parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.cls).parameters.values())

    @property
    def signature(self) -> str:
        """The name, with each parameter and its default."""
        shown = (p.name if p.default is p.empty else f"{p.name}={p.default!r}" for p in self.parameters)
        return f"{self.name}({', '.join(shown)})"


_entries: dict[str, Entry] = {}


def register(kind: str, name: str) -> Callable[[_Class], _Class]:
    """Class decorator: offer a component to configs and saved models under `name`."""
    if kind not in KINDS:
        raise SeedTopicError(f"There is no component kind {kind!r}. The kinds are {', '.join(KINDS)}.")

    def decorate(cls: _Class) -> _Class:
        # A module may define its component again, as a notebook cell or an edited plug-in does.
        if name in _entries and (owner := _entries[name].cls.__module__) != cls.__module__:
            raise SeedTopicError(f"The component name {name!r} is taken by {owner}. Choose another.")
        check_and_record_arguments(cls, name)
        with gin.interactive_mode():
            gin.register(name, module="seedtopic")(cls)
        _entries[name] = Entry(kind, name, cls)
        return cls

    return decorate


def registered() -> Mapping[str, Entry]:
    """The components whose modules have been imported so far."""
    return _entries


def entries(kind: str | None = None) -> list[Entry]:
    """All components, or those of one kind, in order of kind and name."""
    load_installed()
    chosen = (entry for entry in _entries.values() if kind in (None, entry.kind))
    return sorted(chosen, key=lambda entry: (KINDS.index(entry.kind), entry.name))


def lookup(name: str) -> Entry:
    load_installed()
    if name not in _entries:
        raise SeedTopicError(
            f"The component {name!r} is not registered.{did_you_mean(name, _entries)} "
            "If it comes from a plug-in, load that with --plugin."
        )
    return _entries[name]
