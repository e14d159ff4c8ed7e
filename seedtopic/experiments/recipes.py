"""Find a config by name or path, and build what it describes."""

from collections.abc import Sequence
from pathlib import Path

from seedtopic.core.recipe import Recipe
from seedtopic.errors import SeedTopicError, did_you_mean
from seedtopic.registry.build import build, has_effect, no_effect
from seedtopic.registry.statements import Statement, read_bindings, read_config

STEM = "Preprocessing.stem = True"


def shipped_configs() -> dict[str, Path]:
    return shipped("configs", ".gin")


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


def config_statements(config: str | Path) -> list[Statement]:
    return read_config(find("config", config, shipped_configs()))


def build_recipe(config: str | Path, bindings: Sequence[str] = ()) -> tuple[Recipe, str]:
    """Build a shipped config or a gin file. Returns the recipe and the resolved config."""
    extra = read_bindings(bindings)
    recipe, resolved = build(Recipe, [*config_statements(config), *extra])
    for statement in extra:
        if not has_effect(statement, resolved):
            raise no_effect(statement)
    return recipe, resolved
