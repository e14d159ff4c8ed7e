"""Render the templates. Every value is escaped unless a template says otherwise."""

import functools
from typing import Any

import jinja2


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Half an emoji, as some exports leave it, cannot be written as UTF-8.
        finalize=lambda value: value.encode(errors="replace").decode() if type(value) is str else value,
    )
    environment.filters.update(
        percent="{:.0%}".format,
        number="{:,}".format,
        # Steps of the golden angle keep neighbours apart for any number of topics.
        hue=lambda position: round(210 + 137.5 * position) % 360,
    )
    return environment
