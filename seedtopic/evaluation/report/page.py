"""Render the templates. Every value is escaped unless a template says otherwise."""

import functools
from typing import Any

import jinja2


def render(template: str, **values: Any) -> str:
    return environment().get_template(template).render(**values)


@functools.cache
def environment(*packages: str) -> jinja2.Environment:
    """For the templates of these packages, which may use the report's."""
    made = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(name) for name in (*packages, __package__)]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Half an emoji, as some exports leave it, cannot be written as UTF-8.
        finalize=lambda value: value.encode(errors="replace").decode() if type(value) is str else value,
    )
    made.filters.update(percent="{:.0%}".format, number="{:,}".format, counted=_counted, shortened=_shortened)
    return made


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _shortened(name: str, size: int = 28) -> str:
    """Similar names mostly differ at one end, so the middle goes."""
    return name if len(name) <= size else f"{name[: size // 2 - 1]}…{name[-size // 2 :]}"
