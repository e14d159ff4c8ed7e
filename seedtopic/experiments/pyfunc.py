"""A saved model as an MLflow pyfunc. MLflow imports this module by name, so no pickle is involved."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from seedtopic import __version__
from seedtopic.core.assignments import assign
from seedtopic.core.dataset import Dataset
from seedtopic.core.files.columns import Column
from seedtopic.core.fitted import Fit
from seedtopic.core.runtime import choose_device
from seedtopic.core.storage import MODEL_FOLDER, read_model


class TopicPredictor:
    def __init__(self, fitted: Fit) -> None:
        self.fitted = fitted

    def predict(self, model_input: Any, params: object = None) -> Any:
        """From texts, or a table with one column or a `text` column, to the rows of documents.csv."""
        texts, ids = model_input, None
        if isinstance(model_input, Mapping) or hasattr(model_input, "columns"):
            names = list(model_input)
            text, id = (Column(name, name).position_in(list(map(str, names))) for name in ("text", "id"))
            if text is None and len(names) != 1:
                raise Column("text", "text", has_option=False).missing_from(list(map(str, names)))
            texts, ids = model_input[names[text or 0]], None if id is None else model_input[names[id]]
        documents = [texts] if isinstance(texts, str) else texts
        dataset = Dataset(documents, ids, vocabulary=self.fitted.provenance["columns"])
        return assign(self.fitted, dataset).table().to_pandas()


def write_pyfunc(files: Mapping[str, bytes], folder: Path) -> None:
    """Make `folder` an MLflow model that holds these files of a saved model."""
    import mlflow.pyfunc

    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, MODEL_FOLDER)
        data.mkdir()
        for name, content in files.items():
            (data / name).write_bytes(content)
        requirements = [f"seedtopic=={__version__}"]
        mlflow.pyfunc.save_model(
            str(folder), loader_module=__name__, data_path=str(data), pip_requirements=requirements
        )


def _load_pyfunc(path: str) -> TopicPredictor:
    return TopicPredictor(read_model(Path(path), choose_device(None)))
