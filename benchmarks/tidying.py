"""Make the OCR models' ONNX files as fast as a careful export would. This module needs onnx.

As they come, they spell out hardswish, and scale and shift a convolution's result by scalars.
Neither ONNX Runtime nor ncnn repairs that.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx  # type: ignore[import-not-found]
from onnx import helper, numpy_helper

HARDSWISH = ["Add", "Clip", "Mul", "Div"]


class Graph:
    def __init__(self, nodes: Any) -> None:
        self.nodes = [node for node in nodes if node.op_type != "Constant"]
        self.constants = {
            node.output[0]: numpy_helper.to_array(node.attribute[0].t)
            for node in nodes
            if node.op_type == "Constant"
        }

    def scalars(self, node: Any) -> list[float]:
        values = [self.constants[name] for name in node.input if name in self.constants]
        return [value.item() for value in values if value.size == 1]

    def only_reader(self, node: Any) -> Any:
        readers = [other for other in self.nodes if node.output[0] in other.input]
        return readers[0] if len(readers) == 1 else None

    def drop_idle_nodes(self, outputs: set[str]) -> None:
        originals: dict[str, str] = {}
        for node in list(self.nodes):
            node.input[:] = [originals.get(name, name) for name in node.input]
            adds_zero = node.op_type == "Add" and node.input[0] not in self.constants
            adds_zero = adds_zero and self.scalars(node) == [0]
            if (node.op_type == "Identity" or adds_zero) and node.output[0] not in outputs:
                originals[node.output[0]] = node.input[0]
                self.nodes.remove(node)

    def join_hardswish(self) -> None:
        for place in reversed(range(len(self.nodes))):
            steps = self.nodes[place : place + len(HARDSWISH)]
            if [node.op_type for node in steps] != HARDSWISH:
                continue
            if [self.scalars(node) for node in steps] == [[3], [0, 6], [], [6]]:
                x, gate = steps[0].input[0], steps[1].output[0]
                self.nodes[place : place + len(HARDSWISH)] = [
                    helper.make_node("HardSigmoid", [x], [gate], alpha=1 / 6, beta=0.5),
                    helper.make_node("Mul", [x, gate], steps[-1].output),
                ]

    def fold_scalars(self, convolution: Any) -> None:
        _, weights, bias = convolution.input
        while (reader := self.only_reader(convolution)) and reader.op_type in ("Mul", "Add"):
            if not (scalars := self.scalars(reader)):
                return
            factor, shift = (scalars[0], 0.0) if reader.op_type == "Mul" else (1.0, scalars[0])
            self.constants[weights] = self.constants[weights] * np.float32(factor)
            self.constants[bias] = self.constants[bias] * np.float32(factor) + np.float32(shift)
            convolution.output[0] = reader.output[0]
            self.nodes.remove(reader)

    def scale_queries(self, product: Any) -> None:
        """ncnn's converter knows attention only if the queries are scaled, and not the scores."""
        scaling = self.only_reader(product)
        if not (scaling and scaling.op_type == "Mul" and self.scalars(scaling)):
            return
        if any(name in self.constants for name in product.input):
            return
        scores = product.output[0]
        scaling.input[list(scaling.input).index(scores)] = product.input[0]
        product.input[0], product.output[0], scaling.output[0] = scores, scaling.output[0], scores
        self.nodes.remove(scaling)
        self.nodes.insert(self.nodes.index(product), scaling)


def tidy(source: Path, target: Path) -> None:
    model = onnx.load(source)
    graph = Graph(model.graph.node)
    graph.drop_idle_nodes({output.name for output in model.graph.output})
    graph.join_hardswish()
    for node in [node for node in graph.nodes if node.op_type == "Conv" and len(node.input) == 3]:
        graph.fold_scalars(node)
    for node in [node for node in graph.nodes if node.op_type == "MatMul"]:
        graph.scale_queries(node)
    read = dict.fromkeys(name for node in graph.nodes for name in node.input)
    constants = [
        numpy_helper.from_array(v, name) for name, v in graph.constants.items() if name in read
    ]
    ends = (model.graph.input, model.graph.output)
    model.graph.CopyFrom(helper.make_graph(graph.nodes, model.graph.name, *ends, constants))
    onnx.save(model, target)
