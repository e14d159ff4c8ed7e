"""Parameters that exclude one another, such as steps and epochs. The one that is bound later counts.

A class names them in `alternatives`, and in `limits` the parameters that bound them.
"""

from collections.abc import Sequence

from seedtopic.registry.catalogue import registered
from seedtopic.registry.statements import Statement


def without_replaced(statements: Sequence[Statement]) -> list[Statement]:
    classes = {name: entry.cls for name, entry in registered().items()}
    kept: list[Statement] = []
    for statement in statements:
        component, _, parameter = statement.target.partition(".")
        cls = classes.get(component)
        if parameter in getattr(cls, "alternatives", ()) and not statement.text.endswith("= None"):
            kept = [earlier for earlier in kept if not _replaces(statement, earlier, cls)]
        kept.append(statement)
    return kept


def _replaces(later: Statement, earlier: Statement, cls: object) -> bool:
    component, _, parameter = earlier.target.partition(".")
    if not later.target.startswith(f"{component}.") or later.scope not in ("", earlier.scope):
        return False
    is_rival = parameter in getattr(cls, "alternatives", ()) and earlier.target != later.target
    return is_rival or (parameter in getattr(cls, "limits", ()) and earlier.file != later.file)
