"""How to fit, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from seedtopic.core.passages import PassageChoice
from seedtopic.core.recipe import Recipe
from seedtopic.registry.build import build, has_effect, no_effect
from seedtopic.registry.statements import Statement, read_bindings

Unseeded = int | Literal["auto"]
OPTIONS = ("unseeded", "passages", "language", "stem", "random_state")


@dataclass(frozen=True)
class Config:
    """A gin file, and the options that go with it. It can travel to a machine that lacks the file."""

    name: str
    statements: Sequence[Statement]
    bindings: Sequence[str] = ()
    """Further gin statements. Each must have an effect."""
    unseeded: Unseeded | None = None
    language: str = "auto"
    stem: bool = False
    random_state: int = 0
    files: Mapping[str, bytes] | None = None
    """The content of the files that its components declare, where a fit cannot read them itself."""
    passages: PassageChoice | None = None

    @property
    def parameters(self) -> dict[str, Any]:
        """As the estimator takes them."""
        options = {name: getattr(self, name) for name in OPTIONS}
        return {"config": self.name, "bindings": list(self.bindings), **options}

    def build(self) -> tuple[Recipe, str]:
        """A fresh recipe, and the resolved config: every binding that was used, defaults included."""
        options = ["Preprocessing.stem = True"] if self.stem else []
        options += [] if self.passages is None else [f"Recipe.passages = {self.passages!r}"]
        extra = read_bindings([*self.bindings, *options])
        recipe, resolved = build(Recipe, [*self.statements, *extra])
        for statement in extra:
            if not has_effect(statement, resolved):
                raise no_effect(statement)
        return recipe, resolved
