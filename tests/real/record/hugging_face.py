"""Profiles MiniLM from Hugging Face in PyTorch and ONNX Runtime: as it is, and with slowness planted."""

import time
from pathlib import Path

import onnx
import onnxruntime
import torch
from huggingface_hub import hf_hub_download
from torch.profiler import profile, schedule
from transformers import AutoModel

BATCH, TOKENS = 2, 32


class Texts(torch.utils.data.Dataset):
    def __init__(self, delay_s):
        self.delay_s = delay_s

    def __len__(self):
        return 12 * BATCH

    def __getitem__(self, index):
        time.sleep(self.delay_s)
        return torch.randint(1000, 2000, [TOKENS])


def run_pytorch(model, name, delay_s=0.0):
    with torch.no_grad(), profile(schedule=schedule(wait=1, warmup=2, active=8, repeat=1)) as profiler:
        for batch in torch.utils.data.DataLoader(Texts(delay_s), BATCH):
            model(batch)
            profiler.step()
    profiler.export_chrome_trace(f"{name}.json")


def run_onnx(graph, name):
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.intra_op_num_threads = True, 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    for _ in range(8):
        session.run(
            None,
            {
                each.name: torch.ones(BATCH, TOKENS, dtype=torch.int64).numpy()
                for each in session.get_inputs()
            },
        )
    Path(session.end_profiling()).rename(f"{name}.json")


def plant_in_pytorch(module, inputs, output):
    output.repeat(1, 200, 1).lgamma()


def plant_in_onnx(graph):
    repeats = onnx.helper.make_tensor("repeats", onnx.TensorProto.INT64, [3], [1, 60, 1])
    graph.initializer.append(repeats)
    graph.node.append(onnx.helper.make_node("Tile", [graph.output[0].name, "repeats"], ["tiled"]))
    graph.node.append(onnx.helper.make_node("Asinh", ["tiled"], ["planted"], name="/head/Asinh"))
    graph.output.append(onnx.helper.make_tensor_value_info("planted", onnx.TensorProto.FLOAT, None))


torch.set_num_threads(1)
model = AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2").eval()
run_pytorch(model, "plain")
run_pytorch(model, "slow_loader", delay_s=0.02)
model.embeddings.register_forward_hook(plant_in_pytorch)
run_pytorch(model, "slow_operator")

exported = onnx.load(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
run_onnx(exported, "onnx_plain")
plant_in_onnx(exported.graph)
run_onnx(exported, "onnx_slow_operator")
