"""Components as plain data. Saved models use this, because gin text can run code."""

from typing import Any

from seedtopic.errors import SeedTopicError
from seedtopic.registry.arguments import recorded_arguments
from seedtopic.registry.catalogue import entries, lookup


def to_spec(value: Any) -> Any:
    """Describe a component by its registered name and arguments, less those in its `training_only`.

    The components that it took on during its fit, which its `adopted` names, are described with it.
    """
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
    adopted = {name: to_spec(getattr(value, name)) for name in getattr(value, "adopted", ())}
    return {"component": names[type(value)], "arguments": arguments} | (
        {"adopted": adopted} if adopted else {}
    )


def from_spec(spec: Any) -> Any:
    """Rebuild what `to_spec` described. Names resolve through the registry and nowhere else."""
    if isinstance(spec, list):
        return [from_spec(item) for item in spec]
    if not isinstance(spec, dict):
        return spec
    if "mapping" in spec:
        return {key: from_spec(item) for key, item in spec["mapping"].items()}
    arguments = {key: from_spec(item) for key, item in spec["arguments"].items()}
    component = lookup(spec["component"]).cls(**arguments)
    for name, part in spec.get("adopted", {}).items():
        if name not in component.adopted:
            raise KeyError(name)
        setattr(component, name, from_spec(part))
    return component
