"""Stores a graph's large matrices in 8 bits.

ONNX Runtime's `quantize_dynamic` gives all of a layer's inputs one scale, and a transformer's few large activations
then drown the others. `MatMulNBits` has a scale for each block of a vector, which makes the error several times less.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

BLOCK = 128

FEWEST_WEIGHTS = 1024
"""A smaller matrix is left as it is."""

DOMAIN = "com.microsoft"


def quantise(file: Path, out: Path) -> None:
    model = onnx.load(file)
    graph = model.graph
    large = (one for one in graph.initializer if len(one.dims) == 2 and np.prod(one.dims) >= FEWEST_WEIGHTS)
    weights = {one.name: numpy_helper.to_array(one) for one in large if one.data_type == onnx.TensorProto.FLOAT}
    added: dict[str, np.ndarray] = {}
    nodes = []
    for node in graph.node:
        if node.op_type == "MatMul" and node.input[1] in weights:
            nodes += _product(node, weights[node.input[1]], added)
        elif node.op_type == "Gather" and node.input[0] in weights and not any(one.i for one in node.attribute):
            nodes += _look_up(node, weights[node.input[0]], added)
        else:
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    tensors = [one for one in graph.initializer if one.name in used]
    tensors += [numpy_helper.from_array(array, name) for name, array in added.items()]
    small = helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors)
    opsets = [*model.opset_import, helper.make_opsetid(DOMAIN, 1)]
    onnx.save(helper.make_model(small, opset_imports=opsets, ir_version=model.ir_version), out)


def _product(node: onnx.NodeProto, matrix: np.ndarray, added: dict[str, np.ndarray]) -> list[onnx.NodeProto]:
    (inputs, outputs), names = matrix.shape, [f"{node.input[1]}.{part}" for part in ("blocks", "block_scales")]
    whole, scales = _rounded(np.pad(matrix.T, ((0, 0), (0, -inputs % BLOCK))).reshape(outputs, -1, BLOCK))
    added.update(zip(names, ((whole + 128).astype(np.uint8), scales[..., 0]), strict=True))
    settings = {"K": inputs, "N": outputs, "bits": 8, "block_size": BLOCK, "accuracy_level": 4}  # 4 computes in int8
    return [helper.make_node("MatMulNBits", [node.input[0], *names], node.output, domain=DOMAIN, **settings)]


def _look_up(node: onnx.NodeProto, table: np.ndarray, added: dict[str, np.ndarray]) -> list[onnx.NodeProto]:
    """Gives each row of a table of embeddings its own scale."""
    (name, ids), (result,), (whole, scales) = node.input, node.output, _rounded(table)
    added.update({f"{name}.rows": whole.astype(np.int8), f"{name}.scales": scales})
    return [
        helper.make_node("Gather", [f"{name}.rows", ids], [f"{result}.rows"]),
        helper.make_node("Gather", [f"{name}.scales", ids], [f"{result}.scales"]),
        helper.make_node("Cast", [f"{result}.rows"], [f"{result}.floats"], to=onnx.TensorProto.FLOAT),
        helper.make_node("Mul", [f"{result}.floats", f"{result}.scales"], [result]),
    ]


def _rounded(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers from -127 to 127, and a scale for each vector along the last axis."""
    scales = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True) / 127, np.finfo(np.float32).tiny)
    return np.rint(vectors / scales), scales
