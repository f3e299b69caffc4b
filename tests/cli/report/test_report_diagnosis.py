"""What idle time is blamed on, and what work is called, in graphs, compiled code and serving."""

import pytest
from jobs import Job, healthy, simulate
from traces import kernel, launch, span, step, trace

FRAME = "python_function"


def report(laptime, content, *options):
    return laptime.report(laptime.write("t.json", content), *options)


def findings(laptime, body, steps=6):
    return {row["kind"]: row for row in report(laptime, simulate(body, steps)).get("findings", [])}


def test_the_host_is_blamed_only_until_it_queued_the_work(laptime):
    def body(job):
        job.run("aten::fill_", 1)  # or the first step's wait would be a backlog
        job.work("prepare", 2000)
        job.device = job.host + 6000
        healthy(job)
        job.sync()
        job.events.pop()  # the wait would be a credit

    found = findings(laptime, body)
    assert found["queued_idle"]["step_ns"] == 5_997_000
    assert found["launch_bound"]["step_ns"] == 2_012_000
    assert "host" not in found["queued_idle"]["text"]


def test_time_before_the_first_kernel_goes_to_the_innermost_function_of_three_quarters(laptime):
    def body(job):
        with job.within("app/main.py(1): predict", FRAME):
            with job.within("app/images.py(7): resize", FRAME):
                job.work("<built-in function decode>", 4000, FRAME)
                job.host += 5000
            healthy(job)

    found = findings(laptime, body, steps=1)["launch_bound"]
    assert (found["subject"], found["cost_ns"]) == ("resize at images.py(7)", 9_010_000)


def test_a_word_in_a_name_is_no_evidence(laptime):
    def body(job):
        with (
            job.within("eval.py(3): evaluate_dataset", FRAME),
            job.within("eval_frame.py(9): compile_wrapper", FRAME),
        ):
            for _ in range(20):
                job.host += 40
                job.run("aten::mm", 1, "gemm")

    assert list(findings(laptime, body)) == ["launch_bound"]


@pytest.mark.parametrize(
    ("slow", "kind"),
    [((0,), "warm_up"), ((0, 1), "warm_up"), ((3,), "recompilation"), (range(6), "recompilation")],
)
def test_compilation_after_a_normal_step_is_no_warm_up(laptime, slow, kind):
    def body(job):
        if job.steps in slow:
            job.work("torch/_dynamo/convert_frame.py(700): _compile", 50_000, FRAME)
        healthy(job)

    first = next(iter(findings(laptime, body).values()))
    assert first["kind"] == kind
    assert ("TORCH_LOGS=recompiles" in first["text"]) == (kind == "recompilation")


def test_a_cold_start_is_warm_up_without_steps(laptime):
    job = Job()
    healthy(job)
    job.host = job.device
    with job.within("aten::addmm", "cpu_op"):
        job.work("cudaFree", 40_000, "cuda_runtime")
        job.run("aten::mm", 10)
    healthy(job)
    (found,) = report(laptime, job.trace())["findings"]
    assert (found["kind"], found["subject"], found["cost_ns"]) == ("warm_up", "cold start", 40_010_000)


def test_a_first_step_with_other_kernels_is_no_warm_up(laptime):
    def body(job):
        healthy(job)
        job.run("aten::addmm", 10 if job.steps else 9000, "gemv" if job.steps else "large_gemm")

    assert "warm_up" not in findings(laptime, body)


@pytest.mark.parametrize(
    ("call", "copy", "returns_after"),
    [("hipMemcpyWithStream", "Memcpy DtoH", 60), ("cudaMemcpyAsync", "Memcpy HtoD (Pageable -> Device)", 20)],
)
def test_a_blocking_copy_waits_until_its_copy_starts(laptime, call, copy, returns_after):
    def body(job):
        healthy(job)
        link, end = len(job.events), job.device + returns_after
        with (
            job.within("my/train.py(12): log", FRAME),
            job.within("torch/_tensor.py(5): cpu", FRAME),
            job.within("aten::to", "cpu_op"),
            job.within("aten::copy_", "cpu_op"),
        ):
            job.events.append(span(call, job.host, end - job.host, "cuda_runtime", correlation=link))
            job.events.append(kernel(copy, job.device, 50, correlation=link) | {"cat": "gpu_memcpy"})
            job.host, job.device = end, job.device + 50
        job.host += 1000

    tables = report(laptime, simulate(body))
    (row,) = tables["syncs"]
    assert list(row.values())[:5] == ["aten::to", "train.py(12)", call, 6, 6 * 3_970_000]
    assert (tables["findings"][0]["subject"], tables["findings"][0]["cost_ns"]) == (
        "aten::to at train.py(12)",
        row["idle_ns"],
    )


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("void (anonymous namespace)::one_shot_all_reduce_kernel<float, 4>(float**)", "communication"),
        ("void deep_ep::intranode::notify_dispatch<8>(int const*)", "communication"),
        ("void deep_ep::layout::get_dispatch_layout<256>(long const*)", "indexing"),
        ("_ZN7deep_ep12internode_ll7combineILi7168EEEvPv", "communication"),
        ("triton_poi_fused_all_gather_into_tensor_mul_3", "elementwise"),
        ("triton_per_fused_addmm_native_group_norm_1", "normalisation"),
        ("triton_red_fused_linalg_vector_norm_mm_0", "reduction"),
        ("triton_tem_fused_convolution_relu_2", "convolution"),
        ("_ZN2ck16tensor_operation6device37kernel_batched_gemm_xdlops_bwd_weightIfEEvPf", "convolution"),
        ("_ZN2ck16tensor_operation6device26kernel_batched_gemm_xdlopsIfEEvPf", "matmul"),
        ("void flashinfer::sampling::TopPSamplingFromProbKernel<1024u>(float*)", "random"),
        ("void flashinfer::BatchPrefillWithRaggedKVCacheKernel<Traits<1> >(Params)", "attention"),
        ("void vllm::reshape_and_cache_flash_kernel<float>(float const*)", "copy"),
        ("void vllm::moe::topkGatingSoftmax<4, 8>(float const*)", "sort"),
        ("void cutlass::Kernel2<cutlass_80_tensorop_bf16_s16816gemm_relu_bf16_64x64_tn>(Params)", "matmul"),
        ("gpu_broadcast_kernel_linear(CompilerMetadata)", "elementwise"),
        ("void cutlass::device_kernel<flash::FlashAttnFwdSm90<flash::Epilogue> >(Params)", "attention"),
        ("void at::native::elementwise_kernel<128, at::native::direct_copy_kernel_cuda>(int)", "copy"),
        (
            "void at::native::unrolled_elementwise_kernel<MulFunctor<float>, memory::LoadWithCast<1> >(int)",
            "elementwise",
        ),
        (
            "std::enable_if<(8)>(0)&&_typeConvert<float>::exists, void>::type "
            "vllm::rms_norm_kernel<float>(float*)",
            "normalisation",
        ),
        ("void at::native::reduce_kernel<512, 1>(at::native::ReduceOp<float>) [clone .kd]", "reduction"),
        (
            "void at::native::vectorized_elementwise_kernel<4, CUDAFunctor_add>(int) [clone .kd]",
            "elementwise",
        ),
        ("my_step(float*) [clone .kd]", "other"),
        ("RPA-bq_32-bkvp_64-p_64-.17", "attention"),
        ("void mine::step_kernel<float>(GemmParams, SoftmaxState*)", "other"),
    ],
)
def test_a_kernels_name_gives_its_kind_and_the_bar_agrees(laptime, name, kind):
    tables = report(laptime, trace(kernel(name, 1, 5)))
    assert (tables["ops"][0]["kind"], tables["gpu"][0]["comm_ns"]) == (kind, 5000 * (kind == "communication"))


def test_a_name_that_says_nothing_takes_its_operators_kind_everywhere(laptime):
    def body(job):
        with job.within("nccl:all_to_all"):
            job.run("symm_mem::exchange", 500, "ring")

    tables = report(laptime, simulate(body))
    assert (tables["ops"][0]["kind"], tables["gpu"][0]["comm_ns"]) == ("communication", 3_000_000)
    assert tables["findings"][0]["subject"] == "all-to-all"


@pytest.mark.parametrize(
    "name",
    [
        "void <unnamed>::multimem_all_reduce_kernel<float, 16>(float*)",
        "void <unnamed>::one_shot_all_reduce_kernel(float*)",
        "std::enable_if<true, void>::type mine::all_reduce_kernel<float>(float*)",
        "void mine::all_reduce_kernel<AllGatherTraits>(Broadcast*)",
    ],
)
def test_a_collective_goes_by_its_kernels_function_however_that_is_spelled(laptime, name):
    tables = report(laptime, simulate(lambda job: job.run("mine::exchange", 500, name)))
    assert tables["findings"][0]["subject"] == "all-reduce"


def replay(job, *nodes):
    link = len(job.events)
    job.events.append(launch(job.host, link) | {"name": "cudaGraphLaunch"})
    job.host += 5
    for name, dur in nodes:
        job.device = max(job.device, job.host)
        job.events.append(kernel(name, job.device, dur, correlation=link))
        job.device += dur


def test_a_compiled_region_is_no_operation(laptime):
    def body(job):
        with job.within("Torch-Compiled Region: 0/0", "cpu_op"):
            replay(
                job, ("ampere_sgemm_128x64_tn", 300), ("ampere_sgemm_32x32_nn", 300), ("softmax_kernel", 400)
            )

    found = findings(laptime, body)["dominant_op"]
    assert (
        "One kernel, ampere_sgemm, in 2 variants, is 60% of the work, in 2 launches a step" in found["text"]
    )


def test_products_add_up_where_no_operator_does_it_for_them(laptime):
    nodes = [
        ("nvjet_64x8", 19),
        ("sm90_xmma_gemm", 18),
        ("gemv2T_kernel", 18),
        ("rms_norm", 25),
        ("flash_fwd", 20),
    ]
    found = findings(laptime, lambda job: replay(job, *((name, 100 * dur) for name, dur in nodes)))
    assert (
        "3 matmul kernels, of which nvjet is the largest, are 55% of the work" in found["dominant_op"]["text"]
    )


@pytest.mark.parametrize(("captures", "operators"), [(1, ["aten::mm", "aten::relu"]), (2, ["", ""])])
def test_a_graph_gets_the_operators_of_its_capture_if_that_is_no_guess(laptime, captures, operators):
    job = Job()
    for _ in range(captures):
        job.work("cudaStreamBeginCapture", 1, "cuda_runtime")
        for operator in "aten::mm", "aten::relu":
            job.run(operator, 1)
            job.events.pop()
        job.work("cudaStreamEndCapture", 1, "cuda_runtime")
    replay(job, ("first", 20), ("second", 10))
    tables = report(laptime, job.trace())
    assert [row["operator"] for row in tables["kernels"]] == operators
    assert (tables["gpu"][0]["unlinked"], tables["gpu"][0]["no_launch"]) == (2, 0)


BY_HAND = [
    ("aten::amax", "reduce_kernel"),
    ("aten::exp", "elementwise_kernel<exp_kernel_cuda>"),
    ("aten::sum", "reduce_kernel"),
]


@pytest.mark.parametrize(
    ("product", "between", "count"),
    [
        ("aten::bmm", [("aten::mul", "elementwise_kernel"), ("aten::_softmax", "softmax_warp_forward")], 4),
        ("aten::bmm", BY_HAND, 5),
        ("aten::addmm", [("aten::_softmax", "softmax_warp_forward")], 0),
        ("aten::bmm", [("aten::_softmax", "softmax_warp_forward"), ("aten::topk", "topk_kernel")], 0),
        ("aten::bmm", [("aten::sum", "reduce_kernel")], 0),
    ],
)
def test_unfused_attention(laptime, product, between, count):
    def body(job):
        healthy(job)
        with job.within("nn.Module: SelfAttention_3", FRAME):
            for operator, name in (product, "gemm"), *between, (product, "gemm"):
                job.run(operator, 1000, name)

    found = findings(laptime, body).get("unfused_attention", {"step_ns": 0, "subject": "SelfAttention"})
    assert (found["step_ns"], found["subject"]) == (count * 1_000_000, "SelfAttention")


def test_mtia(laptime):
    work = [("pe_exe", 10, 20), ("dma_request", 30, 5), ("event_wait", 35, 50)]
    tables = report(laptime, trace(*(span(*each, cat="mtia_ccp_events", pid=0) for each in work)))
    assert [tables["gpu"][0][column] for column in ("span_ns", "compute_ns", "exposed_memcpy_ns")] == [
        25_000,
        20_000,
        5000,
    ]


def test_files_with_and_without_a_device_share_no_sum(laptime):
    shapes = {"Input Dims": [[8, 8], [8, 8]]}
    on_device = trace(span("aten::mm", 1, 9, **shapes), launch(2, 1), kernel("gemm", 9, 50, correlation=1))
    files = (
        laptime.write("gpu.json", on_device),
        laptime.write("cpu.json", trace(span("aten::mm", 1, 700, **shapes))),
    )
    assert [(row["layer"], row["time_ns"]) for row in laptime.report(*files)["flops"]] == [
        ("host", 700_000),
        ("device", 50_000),
    ]
    assert "1 trace without GPU work" in laptime.run("report", *files).stdout


def screen(laptime, *paths):
    return " ".join(laptime.run("report", *paths).stdout.split())


def short_kernels(job):
    for _ in range(20):
        job.work("prepare", 50)
        job.run("aten::mm", 4, "gemm")


def test_cuda_graphs_are_no_advice_for_another_device(laptime):
    content = simulate(short_kernels)
    assert "Try CUDA graphs, torch.compile" in screen(laptime, laptime.write("t.json", content))
    for each in content["traceEvents"]:
        if each["cat"] == "cuda_runtime":
            each.update(cat="xpu_runtime", name="urEnqueueKernelLaunch")
    text = screen(laptime, laptime.write("t.json", content))
    assert "Try torch.compile or a larger batch" in text and "CUDA" not in text


def test_a_collective_does_not_hide_how_short_the_kernels_are(laptime):
    def body(job):
        short_kernels(job)
        job.run("c10d::allreduce_", 900, "ncclDevKernel_AllReduce")
        job.host = job.device

    assert "kernels: 20 a step, of 4.00 us on average" in findings(laptime, body)["launch_bound"]["text"]


def test_many_devices_are_ranked_by_the_compute_that_their_rows_show(laptime):
    paths = []
    for rank in range(5):
        content = trace(kernel("gemm", 1, 100 + rank), kernel("gemm", 200 * (rank + 1), 100))
        paths.append(laptime.write(f"{rank}.json", content | {"distributedInfo": {"rank": rank}}))
    text = screen(laptime, *paths)
    assert "most compute: rank 4" in text and "least: rank 0" in text


def host_findings(laptime, name, durations_us):
    job = Job()
    for duration_us in durations_us:
        job.work(name, duration_us)
    return report(laptime, job.trace())


def test_an_operator_whose_time_is_in_one_call_may_be_warm_up(laptime):
    (slow_start,) = host_findings(laptime, "aten::mkldnn_convolution", [9100] + [100] * 9)["findings"]
    assert "One call has 91% of its time. If that is the first, it is warm-up" in slow_start["text"]
    (even,) = host_findings(laptime, "aten::mkldnn_convolution", [1000] * 10)["findings"]
    assert "One call" not in even["text"]


def test_the_host_s_time_in_an_operator_of_a_gpu_gets_no_advice_on_its_kernel(laptime):
    tables = host_findings(laptime, "aten::cudnn_convolution", [1000] * 10)
    assert not tables.get("findings") and "the profiler recorded none" in tables["warnings"][0]
    assert not host_findings(laptime, "aten::cudnn_is_acceptable", [1000] * 10).get("warnings")


def test_a_bare_cutlass_kernel_is_named_by_its_work(laptime):
    name = "void cutlass::Kernel<cutlass::gemm::kernel::Gemm<float> >(Params)"
    tables = report(laptime, trace(launch(0, 1), kernel(name, 10, 100, correlation=1)))
    assert tables["findings"][0]["subject"] == "gemm"


def test_kernels_of_streams_that_waits_kept_apart_do_not_overlap_for_free(laptime):
    events = []
    for number in range(8):
        start = 5000 * number
        events += [
            step(number, start, 5000),
            launch(start + 1000, number + 1),
            kernel("solve", start + 1005, 3990, stream=20 + number, correlation=number + 1),
            span("cudaDeviceSynchronize", start + 1003, 3995, cat="cuda_runtime"),
        ]
    found = {row["kind"]: row for row in report(laptime, trace(*events))["findings"]}
    assert found["host_sync"]["predicted_ns"] == pytest.approx(3_990_000, rel=0.001)
