"""How to fit, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from seedtopic.registry import lookup
from seedtopic.registry.build import build, has_effect, no_effect
from seedtopic.registry.statements import Statement, read_bindings

if TYPE_CHECKING:
    from seedtopic.core.passages import PassageChoice
    from seedtopic.core.recipe import Recipe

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
    passages: "PassageChoice | None" = None

    @property
    def parameters(self) -> dict[str, Any]:
        """As the estimator takes them."""
        options = {name: getattr(self, name) for name in OPTIONS}
        return {"config": self.name, "bindings": list(self.bindings), **options}

    def extra_statements(self) -> list[Statement]:
        """The bindings, and the options that stand for one."""
        options = ["Preprocessing.stem = True"] if self.stem else []
        options += [] if self.passages is None else [f"Recipe.passages = {self.passages!r}"]
        return read_bindings([*self.bindings, *options])

    def build(self) -> tuple["Recipe", str]:
        """A fresh recipe, and the resolved config: every binding that was used, defaults included."""
        extra = self.extra_statements()
        # The look-up imports every component, and torch with them.
        recipe: Recipe
        recipe, resolved = build(lookup("Recipe").cls, [*self.statements, *extra])
        for statement in extra:
            if not has_effect(statement, resolved):
                raise no_effect(statement)
        return recipe, resolved
