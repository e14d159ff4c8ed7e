"""From the tables of a grid file to one cell's checked options."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError

from seedtopic.errors import SeedTopicError, did_you_mean
from seedtopic.experiments.recipes import shipped_configs

SIDE_FILES = ("seeds", "labels", "links", "must_links", "word_vectors")
_PATHS = ("documents", *SIDE_FILES, "config")
_SECTIONS = ("axes", "variants", "report", "published", "metrics", "baseline", "search")
Settings = dict[str, Any]


class Options(BaseModel):
    """One cell's settings: the options of `fit`, and those of the studies."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    documents: str | None = None
    text_column: str = "text"
    id_column: str | None = None
    label_column: str | None = None
    split_column: str | None = None
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    separator: str | None = None
    seeds: str | None = None
    labels: str | None = None
    links: str | None = None
    must_links: str | None = None
    word_vectors: str | None = None
    config: str = "default"
    bindings: list[str] = []
    unseeded: NonNegativeInt | Literal["auto"] | None = None
    passages: PositiveInt | Literal["auto", "off"] | None = None
    language: str = "auto"
    stem: bool = False
    random_state: NonNegativeInt = 0
    device: str | None = None
    threads: PositiveInt | None = None
    seeded_topics: PositiveInt | None = None
    """Only the first topics keep their seeds, and the others become free."""
    wrong_seeds: NonNegativeInt = 0
    """Each topic gets this many seeds of other topics."""
    skip_unusable_topics: bool = False
    held_out_links: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The share of the links that the fit does not see, and that the link metrics then use."""
    reviewed: NonNegativeInt = 0
    """A simulated user labels this many training documents from `label_column`. The scores leave them out."""
    review_round: PositiveInt = 50
    """The model is fitted again after so many."""
    wrong_labels: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The share of that user's labels that are wrong."""
    dev_share: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The share of the training rows that becomes the `dev` split, in documents that have none."""


def flat(table: Mapping[str, Any]) -> dict[str, Any]:
    """TOML reads an unquoted `Trainer.steps` as a table."""
    found: dict[str, Any] = {}
    for name, value in table.items():
        if is_binding(name):
            found[name] = value
        elif isinstance(value, dict) and name not in Options.model_fields:
            found |= {f"{name}.{parameter}": inner for parameter, inner in value.items()}
        else:
            found[name.replace("-", "_")] = value
    return found


def is_binding(name: str) -> bool:
    """A key with a dot is a gin binding, and one that starts with % a gin macro."""
    return "." in name or name.startswith("%")


def read_settings(table: Mapping[str, Any], folder: Path) -> Settings:
    """Paths are relative to `folder`, which holds the grid file."""
    settings: Settings = {}
    for name, value in flat(table).items():
        is_shipped = name == "config" and isinstance(value, str) and value in shipped_configs()
        if is_binding(name):
            name, value = "bindings", as_binding(name, value)
        elif name in _PATHS and isinstance(value, str) and not is_shipped:
            value = str(folder / value)
        settings = merge(
            settings, {name: [value] if name == "bindings" and not isinstance(value, list) else value}
        )
    return settings


def merge(*layers: Mapping[str, Any]) -> Settings:
    merged = {name: value for layer in layers for name, value in layer.items()}
    return merged | {"bindings": [binding for layer in layers for binding in layer.get("bindings", ())]}


def as_binding(name: str, value: Any) -> str:
    return f"{name.removeprefix('%')} = {_gin(value)}"


def _gin(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_gin, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_gin(inner)}" for key, inner in value.items()) + "}"
    return (
        value if isinstance(value, str) and (value.startswith(("@", "%")) or value == "None") else repr(value)
    )


def label(value: Any) -> str:
    return ", ".join(map(label, value)) or "none" if isinstance(value, list) else str(value)


def checked(settings: Settings) -> Options:
    try:
        options = Options(**settings)
    except ValidationError as error:
        is_list = isinstance(error.errors()[0]["input"], list)
        hint = " To try several values, put it under [axes]." if is_list else ""
        raise explained(error, [*Options.model_fields, *_SECTIONS], hint=hint) from None
    if options.documents is None:
        raise SeedTopicError("it names no documents. Give DOCS after the grid, or set `documents` in it.")
    return options


def explained(error: ValidationError, known: list[str], place: str = "", hint: str = "") -> SeedTopicError:
    first = error.errors()[0]
    name = str(first["loc"][0])
    if first["type"] == "extra_forbidden":
        return SeedTopicError(f"{place}there is no option {name!r}.{did_you_mean(name, known)}")
    if first["type"] == "missing":
        return SeedTopicError(f"{place}{name} is missing.")
    return SeedTopicError(f"{place}{name}: {first['msg']}, not {first['input']!r}.{hint}")
