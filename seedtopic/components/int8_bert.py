"""A BERT sentence encoder with its products in 8-bit integers, on ONNX Runtime.

The graph is written straight from the weights, since exporting the model takes seconds on every machine.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from seedtopic.errors import import_extra

# With 7 bits, a CPU without VNNI cannot overflow its 16-bit sums, so every CPU gets the same products.
_LARGEST_WEIGHT = 63
_RUNTIME, _ABSENT = "com.microsoft", ""
_TOKENS, _FEATURES = 1, 2


class Int8Bert:
    """The mean of the last layer. Each text is encoded alone, so its vector depends on no other."""

    def __init__(self, encoder: Any) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it is read at import
        runtime = import_extra("onnxruntime", "pretrained", "A pretrained encoder")
        runtime.disable_telemetry_events()  # for a program that has imported it already
        bert, options = encoder.transformers_model, runtime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = runtime.InferenceSession(_graph_of(bert), options, ["CPUExecutionProvider"])
        self._tokenizer, self._most_tokens = encoder.tokenizer, encoder.max_seq_length
        tables = bert.embeddings
        self._words = _array(tables.word_embeddings.weight)
        self._places = _array(tables.position_embeddings.weight + tables.token_type_embeddings.weight[0])

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Texts x width, in rows of unit length."""
        tokens = self._tokenizer(list(texts), truncation=True, max_length=self._most_tokens)["input_ids"]
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            return np.concatenate(list(pool.map(self._vector, tokens)))

    def _vector(self, tokens: list[int]) -> NDArray[np.float32]:
        embedded = self._words[tokens] + self._places[: len(tokens)]
        return self._session.run(None, {"embedded": embedded[None]})[0]


def is_bert(encoder: Any) -> bool:
    return type(getattr(encoder, "transformers_model", None)).__name__ == "BertModel"


def _array(tensor: torch.Tensor) -> NDArray[np.float32]:
    return tensor.detach().float().numpy()


def _graph_of(bert: Any) -> bytes:
    graph, heads = _Graph(), bert.config.num_attention_heads
    hidden = graph.normalized("embedded", bert.embeddings.LayerNorm)
    for layer in bert.encoder.layer:
        attention, merge, output = layer.attention.self, layer.attention.output, layer.output
        views = [graph.linear(hidden, part) for part in (attention.query, attention.key, attention.value)]
        attended = graph.node("MultiHeadAttention", *views, domain=_RUNTIME, num_heads=heads)
        merged = graph.linear(attended, merge.dense)
        hidden = graph.normalized(graph.node("Add", hidden, merged), merge.LayerNorm)
        wide = graph.node("Gelu", graph.linear_by_token(hidden, layer.intermediate.dense))
        narrow = graph.linear_by_token(wide, output.dense)
        hidden = graph.normalized(graph.node("Add", hidden, narrow), output.LayerNorm)
    mean = graph.node("ReduceMean", hidden, np.array([_TOKENS]), keepdims=0)
    return graph.serialized("embedded", graph.node("LpNormalization", mean))


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self) -> None:
        self._onnx = import_extra("onnx", "pretrained", "A pretrained encoder")
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        result = f"node{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(operator, names, [result], **attributes))
        return result

    def normalized(self, value: str, norm: nn.LayerNorm) -> str:
        return self.node(
            "LayerNormalization", value, _array(norm.weight), _array(norm.bias), epsilon=norm.eps
        )

    def linear(self, value: str, layer: nn.Linear) -> str:
        return self._product(value, layer, _array(layer.bias))

    def linear_by_token(self, value: str, layer: nn.Linear) -> str:
        """Rounds each token on a scale of its own, for inputs in which a few tokens dwarf the others."""
        scales = self.node("ReduceMax", self.node("Abs", value), np.array([_FEATURES]))
        product = self._product(self.node("Div", value, scales), layer)
        return self.node("Add", self.node("Mul", product, scales), _array(layer.bias))

    def serialized(self, input: str, output: str) -> bytes:
        helper = self._onnx.helper
        ends = (
            [helper.make_tensor_value_info(name, self._onnx.TensorProto.FLOAT, None)]
            for name in (input, output)
        )
        graph = helper.make_graph(self._nodes, "encoder", *ends, self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()

    def _product(self, value: str, layer: nn.Linear, bias: NDArray[np.float32] | str = _ABSENT) -> str:
        weights = _array(layer.weight).T
        scales = np.abs(weights).max(0).clip(1e-20) / _LARGEST_WEIGHT
        rounded = np.rint(weights / scales).astype(np.int8)
        return self.node("DynamicQuantizeMatMul", value, rounded, scales, _ABSENT, bias, domain=_RUNTIME)

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(self._onnx.numpy_helper.from_array(array, name))
        return name
