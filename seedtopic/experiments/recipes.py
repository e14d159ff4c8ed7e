"""Find a config by name or path, and build what it describes."""

from collections.abc import Sequence
from pathlib import Path

from seedtopic.core.recipe import Recipe
from seedtopic.errors import SeedTopicError, did_you_mean
from seedtopic.registry import build


def shipped_configs() -> dict[str, Path]:
    files = sorted(Path(__file__).with_name("configs").glob("[!_]*.gin"))
    return {file.stem: file for file in files}


def config_summary(file: Path) -> str:
    """The comment on a config's first line."""
    return file.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")


def build_recipe(config: str | Path, bindings: Sequence[str] = ()) -> tuple[Recipe, str]:
    """Build a shipped config or a gin file. Returns the recipe and the resolved config."""
    shipped = shipped_configs()
    file = shipped.get(str(config), Path(config))
    if not file.is_file():
        raise SeedTopicError(
            f"There is no config {str(config)!r}.{did_you_mean(str(config), shipped)} "
            f"Give a gin file or one of: {', '.join(shipped)}."
        )
    return build(Recipe, file, bindings)
