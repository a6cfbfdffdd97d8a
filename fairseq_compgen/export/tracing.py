"""Records what a function does to some tensors as an ONNX graph."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

OPSET = 17

Tensors = dict[str, Tensor]


class _Traced(nn.Module):
    def __init__(self, owner: nn.Module, function: Callable[[Tensors], Tensors], names: list[str]) -> None:
        super().__init__()
        self.owner, self._function, self._names = owner, function, names

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self._function(dict(zip(self._names, inputs, strict=True))).values())


def trace(
    owner: nn.Module, function: Callable[[Tensors], Tensors], example: Tensors, axes: Mapping[int, str], file: Path
) -> Tensors:
    """Writes the graph, with the weights of `owner` that it uses, and returns its outputs for the example.

    An axis of the example may have any size later if `axes` names its size, so no other axis may have that size.
    """
    with torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of each size that is read; comparing with the run shows if one stuck
        outputs = function(example)
        for name, symbolic in _SYMBOLICS.items():
            torch.onnx.register_custom_op_symbolic(f"aten::{name}", symbolic, OPSET)
        torch.onnx.export(
            _Traced(owner, function, list(example)).eval(),
            tuple(example.values()),
            str(file),
            input_names=list(example),
            output_names=list(outputs),
            dynamic_axes={
                name: {at: axes[size] for at, size in enumerate(tensor.shape) if size in axes}
                for name, tensor in example.items()
            },
            opset_version=OPSET,
            dynamo=False,  # that exporter takes a minute, and needs two more packages
        )
    return outputs


def _constant(graph: Any, value: Any) -> Any:
    return graph.op("Constant", value_t=torch.tensor(value))


def _logaddexp(graph: Any, one: Any, other: Any) -> Any:
    gap = graph.op("Neg", graph.op("Abs", graph.op("Sub", one, other)))
    return graph.op("Add", graph.op("Max", one, other), graph.op("Softplus", gap))


def _log_sigmoid(graph: Any, odds: Any) -> Any:
    """torch writes the log of the sigmoid, which ONNX Runtime rounds to 0 below -18."""
    return graph.op("Neg", graph.op("Softplus", graph.op("Neg", odds)))


def _cummax(graph: Any, values: Any, axis: Any) -> tuple[Any, Any]:
    """For B x T numbers that are not negative, along T. The indices are not computed."""
    rows = graph.op("Unsqueeze", values, _constant(graph, [1]))
    square = graph.op("Expand", rows, graph.op("Shape", graph.op("Unsqueeze", values, _constant(graph, [2]))))
    return graph.op("ReduceMax", graph.op("Trilu", square, upper_i=0), axes_i=[2], keepdims_i=0), values


def _index_copy(graph: Any, target: Any, axis: Any, index: Any, source: Any) -> Any:
    """Along the last axis. torch's own version has a dozen operators more."""
    return graph.op("ScatterElements", target, graph.op("Expand", index, graph.op("Shape", source)), source, axis_i=-1)


def _transposed(graph: Any, matrices: Any) -> Any:
    return graph.op("Transpose", matrices, perm_i=[0, 2, 1])


_SYMBOLICS: dict[str, Callable[..., Any]] = {
    "logaddexp": _logaddexp,
    "log_sigmoid": _log_sigmoid,
    "cummax": _cummax,
    "index_copy": _index_copy,
    "mT": _transposed,
}
"""The operators of our models that torch does not export, or not well."""
