"""A copy of gin's engine that is ours alone.

gin keeps its names and bindings in the globals of one module. Running that module a second time gives us our
own, so a program that also uses gin neither sees ours nor loses its own.
"""

from importlib.util import find_spec, module_from_spec
from typing import Any


def _fresh_engine() -> Any:
    spec = find_spec("gin.config")
    assert spec is not None
    assert spec.loader is not None
    engine = module_from_spec(spec)
    spec.loader.exec_module(engine)
    return engine


gin = _fresh_engine()
