"""Components as plain data. Saved models use this, because gin text can run code."""

from typing import Any

from seedtopic.errors import SeedTopicError
from seedtopic.registry.arguments import recorded_arguments
from seedtopic.registry.catalogue import entries, lookup


def to_spec(value: Any) -> Any:
    """Describe a component by its registered name and arguments, less those in its `training_only`."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [to_spec(item) for item in value]
    if isinstance(value, dict):
        return {"mapping": {key: to_spec(item) for key, item in value.items()}}
    names = {entry.cls: entry.name for entry in entries()}
    if type(value) not in names:
        raise SeedTopicError(
            f"Cannot save a {type(value).__name__}: a component's arguments must be numbers, "
            "strings, registered components or lists or dicts of these."
        )
    skipped = getattr(value, "training_only", ())
    arguments = {key: to_spec(item) for key, item in recorded_arguments(value).items() if key not in skipped}
    return {"component": names[type(value)], "arguments": arguments}


def from_spec(spec: Any) -> Any:
    """Rebuild what `to_spec` described. Names resolve through the registry and nowhere else."""
    if isinstance(spec, list):
        return [from_spec(item) for item in spec]
    if not isinstance(spec, dict):
        return spec
    if "mapping" in spec:
        return {key: from_spec(item) for key, item in spec["mapping"].items()}
    arguments = {key: from_spec(item) for key, item in spec["arguments"].items()}
    return lookup(spec["component"]).cls(**arguments)
