import ast
from graphlib import TopologicalSorter
from pathlib import Path

import seedtopic

PACKAGE = Path(seedtopic.__file__).parent
LAYERS = {
    "errors": 0,
    "registry": 1,
    "core": 2,
    "components": 3,
    "evaluation": 3,
    "experiments": 4,
    "streaming": 5,
    "topic_model": 6,
    "estimator": 7,
    "workbench": 8,
    "cli": 9,
    "testing": 9,
}


def test_imports_point_one_way():
    imports = {
        (path.relative_to(PACKAGE).parts[0].removesuffix(".py"), node.module.split(".")[1])
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("seedtopic.")
    }
    assert ("core", "registry") in imports
    assert not [(a, b) for a, b in imports if a != b and a in LAYERS and LAYERS[b] >= LAYERS[a]]


def test_no_modules_import_each_other_in_a_circle():
    imports = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): {
            node.module
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            if isinstance(node, ast.ImportFrom) and node.module != f"seedtopic.{path.parent.name}"
        }
        for path in PACKAGE.rglob("*.py")
    }
    imports |= {
        name.removesuffix(".__init__"): found for name, found in imports.items() if name.count(".") > 1
    }
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("seedtopic.core.kinds") < order.index("seedtopic.components.models.neural")
