"""The fuzzer's first inputs, from the tests' fixtures. As a script it writes them into a folder."""

import gzip
import json
import sqlite3
import sys
import tempfile
import zlib
from pathlib import Path

import archives
import conversations
import perfetto
import rocm
import samples
from jobs import ranks
from profiles import GPU_TASK, api_call, call, config, gpu_work, histograms, interval, nsys_export, nvtx
from protobuf import field, message, varint
from saved_models import block, checkpoint, gguf, graph, masked_crc, safetensors, shape
from serving import METRICS
from serving_grpc import decode
from traces import label, span, trace

from compare import test_compare_inputs as harnesses
from report import test_report_layouts as layouts
from report import test_report_mediapipe as mediapipe
from report import test_report_totals as totals
from report import test_report_xplane as xplane
from results import runs_csv

FIXTURES = Path(__file__).parent.parent / "cli/fixtures"
PART_BREAK = b"\n--8<--\n"
MOST_VARIANTS = 13


def fixture(name):
    return (FIXTURES / name).read_bytes()


def as_bytes(part):
    part = part if isinstance(part, str | bytes) else json.dumps(part)
    return part.encode() if isinstance(part, str) else part


def parts(*contents):
    return PART_BREAK.join(map(as_bytes, contents))


def with_every_variant(*inputs):
    return [[bytes([variant]) + as_bytes(body) for variant in range(MOST_VARIANTS)] for body in inputs]


def with_own_variant(inputs):
    return [[bytes([variant]) + parts(*contents)] for variant, contents in inputs]


def chrome_traces():
    shapes = {"Input Dims": [[2, 3], [3, 4]], "Input type": ["float"] * 2, "Sequence number": 1}
    marks = [{"ph": phase, "name": "a", "ts": ts} for ts, phase in enumerate("BBEE")]
    nodes = [span("model_run", 0, 9, "Session"), span("a_kernel_time", 1, 2, "Node", op_name="Conv")]
    xla = [
        label("process", "/device:TPU:0", 1),
        label("thread", "XLA Ops", 1, 1),
        span("f", 0, 1, hlo_op="f"),
    ]
    own = {"ph": "M", "name": "laptime_track", "pid": 1, "tid": 1, "args": {"layer": "host", "nests": 1}}
    calls = {"ph": "M", "name": "laptime_calls", "args": {"layer": "host", "count": 2, "total_ns": 9}}
    return [
        fixture("gpu.json"),
        parts(*ranks(2, slow=1, steps=2)),
        trace(span("aten::mm", 0, 5, **shapes), span("gloo:all_reduce", 5, 5, **shapes), *marks),
        nodes,
        layouts.ascend(),
        [
            *layouts.timeline(
                ("/gpu:0/stream:all", "A", 5), ("/gpu:0/stream:1", "A", 5), ("/job:a/cpu:0", "A", 1)
            )
        ],
        [layouts.mark("b", 0, id=1), layouts.mark("e", 5, id2={"local": 1}), layouts.mark("Z", 5, dur=9)],
        *(rocm.as_chrome(rocm.run(), producer) for producer in ("rpd", "rocprof")),
        trace(*xla, deviceProperties=[{"name": "g"}]),
        trace(own, calls, span("a", 0, 5, role="operator", step_num=1), laptime={"rank": 1, "dropped": 2}),
        '[{"ph": "X", "name": "say "hi"", "pid": 1, "ts": 1, "dur": 2e1, "args": {"x": inf}},\n{"ph": "X"',
    ]


def mediapipe_logs():
    return [
        mediapipe.WHOLE + config(("A", "ACalculator"), ("B", "BCalculator")),
        parts(*mediapipe.HALVES),
        histograms("A", 900, [1, 2], bucket=500, opened=5, latency=70),
        interval(call(0, 1, 9, [1], [2], event=GPU_TASK), call(0, 1, 2, [1], [2]), names=["A"]),
    ]


def nsys_statements():
    with tempfile.TemporaryDirectory() as folder:
        path = nsys_export(
            Path(folder) / "seed",
            KERNEL=[gpu_work(100, 150, 1, demangledName="k")],
            MEMCPY=[gpu_work(200, 230, 2, copyKind=1, bytes=64, srcKind=0, dstKind=2)],
            MEMSET=[gpu_work(300, 305, 3)],
            GRAPH_TRACE=[gpu_work(400, 405, 4)],
            RUNTIME=[api_call("cudaLaunchKernel_v7000", 10, 20, 1)],
            OSRT_API=[api_call("poll", 12, 15, kind=27)],
            NVTX_EVENTS=[
                nvtx("ProfilerStep#1", 0, 500),
                nvtx("aten::mm, seq = 1, op_id = 9, sizes = [[2, 3], [3, 4]]", 5, 30, domain=1),
                nvtx(None, 30, None, textId="open"),
                nvtx("epoch", 5, 33, kind=60),
                nvtx("io", 0, None, kind=75, domain=1),
            ],
            ANALYSIS_DETAILS=[{"duration": 900, "stopTime": 900}],
            ThreadNames=[{"globalTid": 1, "nameId": "main"}],
            TARGET_INFO_GPU=[{"name": "GPU"}],
        )
        return "\n".join(list(sqlite3.connect(path).iterdump())[1:-1])


def statements_of(content):
    database = sqlite3.connect(":memory:")
    database.deserialize(content)
    return "\n".join(list(database.iterdump())[1:-1])


def other_profilers():
    run, stacks = rocm.run(steps=2), samples.STACKS
    members = {"a/t.json": as_bytes(trace(span("a", 0, 5))), "k.zst": archives.zstd(totals.RAW.encode())}
    return {
        "perfetto": [
            perfetto.like_chrome(),
            rocm.as_perfetto(run),
            field(1, field(50, zlib.compress(perfetto.like_chrome()))),
        ],
        "rocprof_csv": list(rocm.csv_files(run).values()),
        "rocprof_json": [rocm.as_json(run)],
        "rocpd": [statements_of(rocm.as_rocpd(run)), statements_of(rocm.as_rpd(run))],
        "pprof": [samples.pprof(stacks)],
        "speedscope": [samples.speedscope(stacks), samples.speedscope(stacks, is_evented=True)],
        "folded": [samples.folded(stacks)],
        "ncu": [totals.DETAILS, totals.RAW, totals.SAVED_IN_GERMANY, totals.SUMMARY],
        "archives": [*(make(members) for make in archives.FORMATS.values()), totals.LAYERS],
    }


def summary_body(version):
    head = bytes([0x08, version, 0x12])
    _, fields = gzip.decompress(fixture(f"version{version}.summary")).split(head, 1)
    return parts(bytes([version]), decode(b"\x12" + fields)[2][0])


def checkpoints():
    def one(dtype, data):
        entry = message(dtype, shape([1]), None, 0, len(data)) + b"\x35" + masked_crc(data)
        return block([(b"", message(1)), (b"w", entry)])[:-4], data

    floats, data = one(1, bytes(4))
    snappy = varint(len(floats) - 1) + bytes([len(floats) - 2 << 2]) + floats[:-1] + b"\1"
    strings, variants = one(7, b"\2" + bytes(4) + b"ab"), one(21, b"\2ab" + bytes(4))
    return [parts(floats, data), parts(snappy, data), parts(*strings), parts(*variants)]


def option_values():
    values = """0-1,3 1us-2s 1 aten* name,self* count:desc mm ops,tree 60 * *=5% 1% 0.01 low
        base=>base T=F32 base slow
        1:4:2 0.5:2:0.5 1:9 a:1:int 2s a:b ttft:200ms,tpot:3ms 8:2 {"a":1} v1/completions"""
    files = fixture("gpu.json"), fixture("nvbench_before.json")
    return [(variant, (value, *files)) for variant, value in enumerate(values.split())]


def seeds():
    """For each target a list of seeds, and each seed as the list of its variants."""
    results = [content for content, _ in harnesses.FILES.values()]
    sheets = [fixture("entries.csv"), runs_csv({"a": [[1, 2], [3]]}), 'Name;Value;Unit\r\n"a";1.234,5;ms\r\n']
    histogram = '# TYPE h histogram\nh_bucket{le="1"} %d\nh_bucket{le="+Inf"} 9\nh_sum 5\nh_count 9\n'
    summary = '# TYPE s summary\ns{quantile="0.5",a="\\""} 2 17 # {id="x"} 1\ns_sum 8\n# EOF\n'
    sides = "before.json", "after.json"
    small = json.dumps(trace(span("é", 0, 1)), ensure_ascii=False)
    model = fixture("saved_model/saved_model.pb"), fixture("saved_model/fingerprint.pb")
    bodies = {
        "json": [small, '"\\ud83d\\ude80\\n\\u00e9"', "-12.5e-2", "[true, false, null, [{}]]"],
        "stream": [
            gzip.compress(small[:9].encode(), mtime=0) + gzip.compress(small[9:].encode(), mtime=0),
            small.encode("utf-16"),
            small.encode("utf-8-sig"),
            fixture("version1.summary"),
            xplane.HOST,
            mediapipe.WHOLE,
        ],
        "texts": [
            parts("https://example.org:443/v1?a", "http://u:p%40@[::1]:3128", "*.example.com,b"),
            "HTTP/1.1 200 OK\r\n\r\n",
            "\ufeffevent: error\r\ndata: a\rdata\n\n",
            "-1,4",
            "a/b:1/2/3/4",
        ],
        "chrome": chrome_traces(),
        "chrome_parts": chrome_traces(),
        "xplane": [xplane.GPU + xplane.HOST, parts(xplane.tpu(0, 0), xplane.tpu(1, 50))],
        "mediapipe": mediapipe_logs(),
        "nsys": [nsys_statements()],
        "summary": [summary_body(1), summary_body(2)],
        "results": [
            *results,
            *(parts(*(fixture(tool + side) for side in sides)) for tool in ("", "nvbench_")),
        ],
        "sheets": [*sheets, harnesses.PERF_ANALYZER, harnesses.GO, harnesses.CRITERION, harnesses.MLPERF],
        "scrapes": [METRICS, parts(histogram % 1, histogram % 5), summary],
        "weights": [parts(safetensors(a=b"12"), safetensors(a=b"34", b=b"56")), gguf(12)],
        "saved_model": [
            parts(graph(), message(1), *checkpoint({"w": [1.0]})),
            parts(*model, *checkpoint({})),
        ],
        "checkpoint": checkpoints(),
        **other_profilers(),
    }
    scripts = {
        "options": option_values(),
        "http": conversations.over_http(),
        "grpc": conversations.over_grpc(),
        "openai": conversations.with_language_model(),
        "requests": conversations.from_files(),
    }
    return {name: with_every_variant(*inputs) for name, inputs in bodies.items()} | {
        name: with_own_variant(inputs) for name, inputs in scripts.items()
    }


def write(folder, target, inputs):
    """The paths of each seed's variants."""
    (folder / target).mkdir(parents=True, exist_ok=True)
    paths = [[folder / target / f"{n}.{v}" for v in range(len(seed))] for n, seed in enumerate(inputs)]
    for variants, contents in zip(paths, inputs, strict=True):
        for path, content in zip(variants, contents, strict=True):
            path.write_bytes(content)
    return paths


if __name__ == "__main__":
    for target, inputs in seeds().items():
        write(Path(sys.argv[1]), target, inputs)
