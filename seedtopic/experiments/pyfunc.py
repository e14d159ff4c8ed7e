"""A saved model as an MLflow pyfunc. MLflow imports this module by name, so no pickle is involved."""

import json
import tempfile
from collections.abc import Mapping
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any

import pyarrow as pa
import torch

from seedtopic import __version__
from seedtopic.core.assignments import assign
from seedtopic.core.dataset import Dataset
from seedtopic.core.files.columns import Column
from seedtopic.core.fitted import Fit
from seedtopic.core.storage import MODEL_FOLDER, read_model
from seedtopic.core.text.segmenters import WITHOUT_SPACES
from seedtopic.errors import SeedTopicError
from seedtopic.experiments.provenance import fingerprint
from seedtopic.registry import entries, load_plugin
from seedtopic.registry.arguments import parts_of
from seedtopic.registry.plugins import Plugin
from seedtopic.registry.sources import local_imports, local_root, plugins_behind

_PLUGINS = "plugins.json"
_SEGMENTER_EXTRAS = {"zh": "chinese", "ja": "japanese", "ko": "korean"} | dict.fromkeys(
    WITHOUT_SPACES, "thai"
)
_UNNAMED = 0
"""MLflow turns a plain list of texts into a table with this one column, and drops any undeclared one."""


class TopicPredictor:
    def __init__(self, fitted: Fit) -> None:
        self.fitted = fitted

    def predict(self, model_input: Any, params: object = None) -> Any:
        """From texts, or a table with `text` and perhaps `id`, to the rows of documents.csv."""
        names, columns = _columns(model_input)
        text, id = (Column(name, name).position_in(names) for name in ("text", "id"))
        if text is None and (len(names) != 1 or id is not None):
            raise SeedTopicError("Give a list of texts, or a table with a column 'text'.")
        table = self.answers(columns[text or 0], None if id is None else columns[id]).to_pandas()
        # JSON has null, and no NaN.
        gapped = table.columns[table.isna().any()]
        return table.astype(dict.fromkeys(gapped, object)).where(table.notna(), None)

    def answers(self, texts: Any, ids: Any = None) -> pa.Table:
        dataset = Dataset(texts, ids, vocabulary=self.fitted.provenance["columns"])
        return assign(self.fitted, dataset).table()


def _columns(given: Any) -> tuple[list[str], list[Any]]:
    """The names, and the cells of each."""
    if not (isinstance(given, Mapping) or hasattr(given, "columns")):
        return ["text"], [[given] if isinstance(given, str) else given]
    columns = [[given[name]] if isinstance(given[name], str) else list(given[name]) for name in given]
    # MLflow makes one row of a dict of lists.
    is_nested = all(len(cells) == 1 and isinstance(cells[0], list) for cells in columns)
    return list(map(str, given)), [cells[0] for cells in columns] if is_nested else columns


def write_pyfunc(files: Mapping[str, bytes], folder: Path) -> None:
    """Make `folder` an MLflow model that holds these files of a saved model, and says what it needs."""
    import mlflow.pyfunc

    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, MODEL_FOLDER)
        data.mkdir()
        for name, content in files.items():
            (data / name).write_bytes(content)
        fitted = read_model(data, torch.device("cpu"))
        plugins = [
            plugin for plugin in plugins_behind([fitted.model, fitted.sharing]) if _registered_by(plugin)
        ]
        modules = {_importable_name(plugin): _registered_by(plugin) for plugin in plugins}
        (data / _PLUGINS).write_text(json.dumps(modules))
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module=__name__,
            data_path=str(data),
            code_paths=sorted({str(path) for p in plugins for path in _code(p, Path(scratch))}) or None,
            signature=_signature(fitted),
            pip_requirements=_requirements(fitted, plugins),
        )


def _load_pyfunc(path: str) -> TopicPredictor:
    listing, known = Path(path, _PLUGINS), {entry.name for entry in entries()}
    for module, components in (json.loads(listing.read_bytes()) if listing.exists() else {}).items():
        if not known.issuperset(components):
            load_plugin(module)
    return TopicPredictor(read_model(Path(path), device=None))


def _signature(fitted: Fit) -> Any:
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, Schema

    # The unnamed column comes first, since MLflow takes its name for a position.
    inputs = [ColSpec("string", name, required=False) for name in (_UNNAMED, "text", "id")]
    outputs = [
        ColSpec("double" if pa.types.is_floating(column.type) else "string", column.name, required=False)
        for column in TopicPredictor(fitted).answers([]).schema
    ]
    return ModelSignature(Schema(inputs), Schema(outputs))


def _requirements(fitted: Fit, plugins: list[Plugin]) -> list[str]:
    rules = fitted.vocabulary.rules
    extras = {getattr(part, "extra", None) for part in parts_of([fitted.model, fitted.sharing])}
    extras.add(_SEGMENTER_EXTRAS.get(rules.language) if rules.tokens == "segments" else None)
    wanted = ",".join(sorted(filter(None, extras)))
    requirements = [f"seedtopic[{wanted}]=={__version__}" if wanted else f"seedtopic=={__version__}"]
    modules = {name.partition(".")[0] for plugin in plugins for name in (plugin.module, *plugin.imports)}
    providers = packages_distributions() if modules else {}
    packages = {package for name in modules - {"seedtopic"} for package in providers.get(name, ())}
    # A local label, as in 2.13.0+cpu, is not on PyPI.
    return requirements + [f"{name}=={version(name).partition('+')[0]}" for name in sorted(packages)]


def _registered_by(plugin: Plugin) -> list[str]:
    return [entry.name for entry in entries() if plugin.holds(entry.cls.__module__)]


def _importable_name(plugin: Plugin) -> str:
    return plugin.name if plugin.source is None else f"plugin_{fingerprint(plugin.source)}"


def _code(plugin: Plugin, scratch: Path) -> list[Path]:
    """The files and packages of a plug-in that pip cannot install."""
    if plugin.source is None:
        own = local_root(plugin.name)
    else:
        own = scratch / f"{_importable_name(plugin)}.py"
        own.write_text(plugin.source, encoding="utf-8")
    return [path for path in (own, *map(local_root, local_imports(plugin))) if path]
