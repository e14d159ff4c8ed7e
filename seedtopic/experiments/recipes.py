"""Find a config by name or path, and check the options that go with it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from seedtopic.core.config import Config
from seedtopic.core.declared import Declared
from seedtopic.core.text.languages import language_code
from seedtopic.core.text.vocabulary import Preprocessing
from seedtopic.errors import SeedTopicError, did_you_mean, require_whole
from seedtopic.registry import build
from seedtopic.registry.statements import read_config

_CONFIGS = Path(__file__).resolve().with_name("configs")


def shipped_configs() -> dict[str, Path]:
    return shipped("configs", ".gin")


def shipped_grids() -> dict[str, Path]:
    return shipped("grids", ".toml")


def shipped(folder: str, suffix: str) -> dict[str, Path]:
    files = Path(__file__).with_name(folder).glob(f"[!_]*{suffix}")
    return {file.stem: file for file in sorted(files, key=lambda file: file.stem)}


def find(kind: str, name: str | Path, known: dict[str, Path]) -> Path:
    """The shipped file of this name, or else the file at this path."""
    file = known.get(str(name), Path(name))
    if not file.is_file():
        raise SeedTopicError(
            f"There is no {kind} {str(name)!r}.{did_you_mean(str(name), known)} "
            f"Give a file or one of: {', '.join(known)}."
        )
    return file


def summary_line(file: Path) -> str:
    """The comment on a file's first line."""
    return file.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")


def load_config(
    config: str | Path = "default",
    bindings: Sequence[str] | None = (),
    *,
    unseeded: object = None,
    passages: object = None,
    language: object = "auto",
    stem: object = False,
    random_state: object = 0,
) -> Config:
    """A shipped config or a gin file, with the options as a user may give them."""
    free_topics: Any = unseeded
    if unseeded not in (None, "auto"):
        free_topics = require_whole('unseeded, if not "auto",', unseeded, lowest=0)
    passage_size: Any = passages
    if passages not in (None, "auto", "off"):
        passage_size = require_whole('passages, if not "auto" or "off",', passages, lowest=1)
    if random_state is None or isinstance(random_state, np.random.Generator | np.random.RandomState):
        random_state = int.from_bytes((random_state or np.random.default_rng()).bytes(4))
    return Config(
        str(config),
        read_config(find("config", config, shipped_configs())),
        [bindings] if isinstance(bindings, str) else list(bindings or ()),
        free_topics,
        language_code(language),
        bool(stem),
        require_whole("random_state", random_state, lowest=0),
        passages=passage_size,
    )


def declared_columns(config: str | Path = "default", bindings: Sequence[str] = ()) -> list[str]:
    """The columns of the documents that a config's components read."""
    return Declared.by(load_config(config, bindings).build()[0]).columns


def preprocessing_of(config: Config) -> Preprocessing:
    """The other components, which need torch, are built only to check the user's settings for them."""
    statements = [*config.statements, *config.extra_statements()]
    own = [s for s in statements if s.target.startswith("Preprocessing.") and not s.scope]
    if all(s in own or Path(s.file).parent == _CONFIGS for s in statements):
        return build(Preprocessing, own)[0]
    return config.build()[0].preprocessing
