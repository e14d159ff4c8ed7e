"""Check a component's constructor arguments against its annotations, and remember them."""

import functools
import inspect
from typing import Annotated, Any

from pydantic import ConfigDict, Field, ValidationError, validate_call

from seedtopic.errors import SeedTopicError

Share = Annotated[float, Field(ge=0, le=1)]
BelowOne = Annotated[float, Field(ge=0, lt=1)]

_STRICT = ConfigDict(strict=True, arbitrary_types_allowed=True, allow_inf_nan=False)


def check_and_record_arguments(cls: Any, name: str) -> None:
    """Wrap the constructor of `cls`, since gin itself accepts a value of any type."""
    constructor = cls.__init__
    signature = inspect.signature(constructor)
    # Made on first use: a command builds few of the components, and each check takes a while to make.
    checked = functools.cache(lambda: validate_call(config=_STRICT)(constructor))

    @functools.wraps(constructor)
    def construct(self: object, *args: Any, **kwargs: Any) -> None:
        try:
            bound = signature.bind(self, *args, **kwargs)
        except TypeError as error:
            raise SeedTopicError(f"{name}: {error}.") from None
        bound.apply_defaults()
        arguments = dict(list(bound.arguments.items())[1:])
        try:
            checked()(self, **arguments)
        except ValidationError as error:
            first = error.errors()[0]
            given = first["input"]
            if isinstance(given, type):
                shown = f"the class itself (write @{given.__name__}() with brackets)"
            else:
                shown = type(given).__name__ if hasattr(given, "_arguments") else repr(given)
            raise SeedTopicError(f"{name}.{first['loc'][0]}: {first['msg']}, not {shown}.") from None
        vars(self)["_arguments"] = arguments

    construct.__signature__ = signature  # type: ignore[attr-defined]  # gin reads this, not __wrapped__
    cls.__init__ = construct


def recorded_arguments(component: object) -> dict[str, Any]:
    """The arguments that a registered component was built with, defaults included."""
    return vars(component).get("_arguments", {})


def parts_of(root: object) -> list[Any]:
    """The components in `root`, which is one or a list of them: those given to it, and those that it made."""
    found: dict[int, Any] = {}
    waiting = [root]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list | tuple):
            waiting += value
        elif isinstance(value, dict):
            waiting += value.values()
        elif id(value) not in found and {"_arguments", "_modules"} & set(getattr(value, "__dict__", ())):
            found[id(value)] = value
            waiting += [recorded_arguments(value), vars(value).get("_modules")]
    return list(found.values())
