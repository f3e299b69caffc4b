"""Which steps laptime record takes."""

import pytest
from recording import TRAINING, calls, record, steps


@pytest.mark.parametrize(
    "options, expected",
    [([], range(5, 15)), (["--skip", 0, "--steps", 4], range(4)), (["--skip", 28, "--steps", 5], [28, 29])],
)
def test_a_training_step_runs_from_update_to_update(laptime, options, expected):
    tables = record(laptime, TRAINING + "train(30)", *options)
    assert steps(tables) == list(expected)
    assert [calls(tables, name) for name in ("aten::addmm", "aten::add_")] == [len(expected)] * 2
    assert tables["warnings"] == []


def test_one_of_several_optimizers_counts(laptime):
    body = "other = torch.optim.SGD()\nfor _ in range(30):\n    train(1)\n    other.step()"
    tables = record(laptime, TRAINING + body)
    assert (len(steps(tables)), calls(tables, "aten::addmm"), calls(tables, "aten::add_")) == (10, 10, 20)


def test_accumulated_gradients_are_one_step(laptime):
    body = (
        "for _ in range(20):\n    for _ in range(7): model()\n    train(1)\nassert len(torch.sessions) == 2"
    )
    assert calls(record(laptime, TRAINING + body), "aten::addmm") == 80


def test_training_replaces_the_evaluation_before_it(laptime):
    tables = record(laptime, TRAINING + "with torch.no_grad():\n    for _ in range(60): model()\ntrain(30)")
    assert (len(tables["inputs"]), len(steps(tables)), calls(tables, "aten::add_")) == (1, 10, 10)


def test_inference_takes_the_heaviest_outermost_module(laptime):
    body = """
resize, heavy = torch.nn.Module("resize"), torch.nn.Module("heavy", 0.02, [model])
with torch.no_grad():
    for _ in range(12):
        resize(), resize(), heavy()
"""
    tables = record(laptime, body, "--steps", 4)
    assert (steps(tables), calls(tables, "heavy")) == ([5, 6, 7, 8], 4)


def test_training_without_an_optimizer_keeps_its_backward_pass(laptime):
    record(laptime, "for _ in range(30):\n    model()\n    torch.work('backward')", "--traces", "t")
    assert calls(laptime.report("t", "--steps", 7), "backward") == 1


def test_a_compiled_function_is_a_step(laptime):
    tables = record(laptime, "f = torch.compile(lambda: torch.work('fused'))\nfor _ in range(30): f()")
    assert (len(steps(tables)), calls(tables, "fused")) == (10, 10)


@pytest.mark.parametrize("step", ["train(1)", "with torch.no_grad(): model()"])
@pytest.mark.parametrize("warm_ups", [0, 3, 11])
def test_a_cuda_graphs_replays_replace_its_warm_up(laptime, step, warm_ups):
    body = f"""
graph = torch.cuda.CUDAGraph()
for _ in range({warm_ups}):
    {step}
graph.capture_begin()
{step}
graph.capture_end()
for _ in range(40):
    torch.work("aten::copy_")
    graph.replay()
"""
    tables = record(laptime, TRAINING + body)
    assert steps(tables) == list(range(5, 15))
    assert [calls(tables, name) for name in ("cudaGraphLaunch", "aten::copy_", "aten::addmm")] == [10, 10, 0]


def test_a_graph_without_the_update_is_a_part_of_the_step(laptime):
    body = "graph = torch.cuda.CUDAGraph()\nfor _ in range(30): graph.replay(), graph.replay(), train(1)"
    assert calls(record(laptime, TRAINING + body), "cudaGraphLaunch") == 20


def test_a_token_is_a_step(laptime):
    laptime.write(
        "transformers/generation/utils.py",
        "class GenerationMixin:\n    def generate(self, tokens):\n        for _ in range(tokens): self()",
    )
    body = """
from transformers.generation.utils import GenerationMixin
class Llama(torch.nn.Module, GenerationMixin): pass
llama = Llama()
for _ in range(60): model()
for _ in range(5): llama.generate(4)
"""
    tables = record(laptime, body, "--skip", 3, "--steps", 3)
    assert [row["stage"] for row in tables["steps"]] == ["decode", "prefill", "decode"]


@pytest.mark.parametrize("count, expected", [(1, [0]), (2, [0, 1]), (5, [0, 1, 2])])
def test_a_short_program_gives_its_first_steps(laptime, count, expected):
    tables = record(laptime, TRAINING + f"train({count})")
    assert steps(tables) == expected
    assert "warming up" in tables["warnings"][0]


def test_requests_on_new_threads(laptime):
    body = """
import threading
model.training = False
for _ in range(30):
    thread = threading.Thread(target=model)
    thread.start()
    thread.join()
"""
    assert len(steps(record(laptime, body))) == 10


def test_every_rank_has_a_trace_from_one_session(laptime):
    body = """
if "RANK" in os.environ:
    optimizer = torch.optim.SGD()
    train(20)
    assert len(torch.sessions) == 1
else:
    import subprocess
    for rank in "01":
        subprocess.run([sys.executable, "main.py"], env=dict(os.environ, RANK=rank), check=True)
"""
    assert [row["rank"] for row in record(laptime, body)["inputs"]] == [0, 1]


def test_a_forked_worker_records_but_a_data_loaders_does_not(laptime):
    body = """
import multiprocessing
def work(is_loader):
    torch.utils.data.get_worker_info = lambda: is_loader
    for _ in range(8): model()
for is_loader in False, True:
    child = multiprocessing.get_context("fork").Process(target=work, args=[is_loader])
    child.start()
    child.join()
"""
    tables = record(laptime, body)
    assert (len(tables["inputs"]), steps(tables)) == (1, [5, 6, 7])


@pytest.mark.parametrize("has_gpu, activities", [(False, ["CPU"]), (True, ["CPU", "CUDA"])])
def test_the_profiler_gets_the_options_and_only_a_device_in_use(laptime, has_gpu, activities):
    body = f"""
torch.cuda.is_initialized = lambda: {has_gpu}
train(20)
settings = torch.sessions[-1]
assert settings["activities"] == {activities}
assert settings["with_stack"] and settings["profile_memory"] and settings["record_shapes"]
"""
    record(laptime, TRAINING + body, "--stacks", "--memory")


def test_a_model_replaces_the_transform_before_it(laptime):
    body = """
resize = torch.nn.Module("resize")
model.seconds = 0.04
with torch.no_grad():
    for module in resize, model:
        for _ in range(30): module()
"""
    tables = record(laptime, body)
    assert (calls(tables, "resize"), calls(tables, "aten::addmm")) == (0, 10)


@pytest.mark.parametrize("loop", [TRAINING + "train(60)", "for _ in range(60): model()"])
def test_afterwards_a_module_runs_only_pytorchs_code(laptime, loop):
    record(laptime, loop + "\nassert torch.nn.Module.__call__.__code__.co_filename == torch.__file__")
