"""Profile five runs of a model with two MatMul nodes and a Relu, and print the trace's path."""

import numpy as np
import onnxruntime
from onnx import TensorProto, helper

nodes = [
    helper.make_node("MatMul", ["x", "x"], ["a"], name="first"),
    helper.make_node("Relu", ["a"], ["b"], name="activation"),
    helper.make_node("MatMul", ["b", "x"], ["y"], name="second"),
]
x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [256, 256]) for name in "xy")
model = helper.make_model(
    helper.make_graph(nodes, "test", [x], [y]), opset_imports=[helper.make_opsetid("", 17)], ir_version=9
)

options = onnxruntime.SessionOptions()
options.enable_profiling = True
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
session = onnxruntime.InferenceSession(model.SerializeToString(), options)
for _ in range(5):
    session.run(None, {"x": np.ones((256, 256), np.float32)})
print(session.end_profiling())
