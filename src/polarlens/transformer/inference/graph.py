"""Build an ONNX graph node by node, with linear layers in 8-bit integers."""

import os
from functools import cache
from math import gcd
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

# Only this, set before the import, keeps the runtime's telemetry from starting at all.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime
from scipy.linalg import hadamard

Weights = NDArray[np.float32]
Value = str | NDArray[Any] | np.generic  # a node's output by name, or a constant

_RUNTIME = "com.microsoft"
_OF_THE_RUNTIME = {"BiasGelu", "MatMulIntegerToFloat", "MultiHeadAttention"}
_BLOCK = 32
_ZERO = np.uint8(128)  # the quick kernels want unsigned states


class Graph:
    def __init__(self, *inputs: str) -> None:
        self._inputs = inputs
        self._nodes: list[Any] = []
        self._constants: dict[str, NDArray[Any]] = {}

    def add(self, operator: str, *inputs: Value, **attributes: Any) -> str:
        return self.add_with_outputs(1, operator, *inputs, **attributes)[0]

    def add_with_outputs(
        self, count: int, operator: str, *inputs: Value, **attributes: Any
    ) -> list[str]:
        outputs = [f"{operator}-{len(self._nodes)}-{index}" for index in range(count)]
        domain = _RUNTIME if operator in _OF_THE_RUNTIME else ""
        names = [self._name(value) for value in inputs]
        self._nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs

    def product(self, states: str, weight: Weights) -> str:
        """Add the nodes for `states @ weight.T`, where the states have a row for each token.

        Each token has its own scale. With the runtime's one scale for a whole batch, a post's
        score would depend on its neighbours.
        """
        states, weight = self._rotated(states, weight)
        largest = self.add("ReduceMax", self.add("Abs", states), axes=[1])
        scales = self.add("Add", self.add("Div", largest, np.float32(127)), np.float32(1e-12))
        flat = self.add("Reshape", scales, np.array([-1]))
        zeros = self.add("Expand", _ZERO, self.add("Shape", flat))
        rounded = self.add("QuantizeLinear", states, flat, zeros, axis=0)
        steps = np.maximum(weight.max(1), -weight.min(1)) / 127 + np.float32(1e-12)
        zero = _ZERO if _signed_weights_overflow() else np.int8(0)
        integers = (np.rint(weight / steps[:, None]) + zero).astype(zero.dtype).T
        product = self.add(
            "MatMulIntegerToFloat", rounded, integers, np.float32(1), steps, _ZERO, zero
        )
        return self.add("Mul", product, scales)

    def _rotated(self, states: str, weight: Weights) -> tuple[str, Weights]:
        """Rotate both factors, which spreads out the few huge values and keeps the product.

        Those values would use up the 8 bits, and move XLM-R's scores by a third of their spread.
        """
        width = weight.shape[1]
        block = gcd(width, _BLOCK)
        rotation = (hadamard(block) / block**0.5).astype(np.float32)
        blocks = self.add("MatMul", self.add("Reshape", states, np.array([-1, block])), rotation)
        rotated = (weight.reshape(-1, block) @ rotation).reshape(weight.shape)
        return self.add("Reshape", blocks, np.array([-1, width])), rotated

    def session(self, output: str) -> Any:
        """Open a session that computes on the calling thread, and that many threads may call."""
        large = {name: values for name, values in self._constants.items() if values.ndim == 2}
        tensors = [
            _placeholder(name, values) if name in large else numpy_helper.from_array(values, name)
            for name, values in self._constants.items()
        ]
        inputs, outputs = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]
            for names in (self._inputs, [output])
        )
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, tensors)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=8)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in large.values()]
        options.add_external_initializers(list(large), values)
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )

    def _name(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        name = f"constant-{len(self._constants)}"
        self._constants[name] = np.asarray(value, order="C")
        return name


@cache
def _signed_weights_overflow() -> bool:
    """Try whether the largest 8-bit products add up wrongly, as on an x86 CPU without VNNI.

    Unsigned weights are right everywhere, but with VNNI they take nearly twice as long. The
    runtime's own switch, `session.x64quantprecision`, would use them on such a CPU too.
    """
    graph, weight, one = Graph("states"), np.full((64, 64), 127, np.int8), np.float32(1)
    states = graph.add("Cast", "states", to=TensorProto.UINT8)
    session = graph.session(graph.add("MatMulIntegerToFloat", states, weight, one, one))
    (product,) = session.run(None, {"states": np.full((8, 64), 255, np.float32)})
    return bool((product != 64 * 255 * 127).any())


def _placeholder(name: str, values: NDArray[Any]) -> Any:
    """Stand in for weights that go to the runtime directly, which spares two copies."""
    kind = helper.np_dtype_to_tensor_dtype(values.dtype)
    tensor = TensorProto(name=name, dims=values.shape, data_type=kind, data_location="EXTERNAL")
    tensor.external_data.add(key="location", value="memory")
    return tensor
